//! The slow path: query the size, then the value.

use alloc::vec::Vec;
use core::cell::RefCell;
use core::slice;

use super::content::Content;
use super::special::{Special, means_unsupported};
use super::{Aligned, MAX_ANSWER_BYTES, NO_SIZE};
use crate::__private::Codec;
use crate::{Answer, DecodeError, FromInfo, ProgramInfo, Query, QueryError, Size, Status, cl_int};

/// How often an answer may outgrow the size that the driver has just reported.
const ATTEMPTS: usize = 4;

type Result<T> = core::result::Result<T, QueryError>;
type CallDriver<'a> = dyn Fn(u32, Option<&mut [u8]>) -> (cl_int, usize) + 'a;

/// One query to one object. The object's type is erased, so this code exists once.
pub(super) struct Exchange<'a> {
    pub query: Query,
    pub input: &'a [usize],
    pub call: &'a CallDriver<'a>,
    pub live_handles: Option<&'static str>,
    pub missing_function: &'a dyn Fn() -> Option<&'static str>,
}

impl Exchange<'_> {
    pub(super) fn run<T>(&self, special: Option<Special>, codec: Codec<T>) -> Result<T> {
        if special == Some(Special::Pointers(Content::Binaries)) {
            return self.decode_binaries(codec);
        }
        let mut buffer = self.bytes(special, codec.size())?;
        let mut answer = Answer::new(buffer.bytes());
        answer.holds_string_pointers = special == Some(Special::Pointers(Content::StringPointers));
        answer.live_handles = self.live_handles.map(|c_type| c_type.trim_end_matches("[]"));
        codec.decode(answer).map_err(|error| self.undecodable(error, codec.size(), answer))
    }

    /// The decoder gets no bytes, so only one that goes through `Binaries` has read the answer.
    fn decode_binaries<T>(&self, codec: Codec<T>) -> Result<T> {
        let reason =
            "the driver writes through pointers, so its type must be read through `Binaries`";
        let refusal = QueryError::Refused { query: self.query, reason };
        if !codec.shape().may_read_binaries() {
            return Err(refusal);
        }
        let binaries = RefCell::new(Some(self.binaries()?));
        let mut answer = Answer::new(&[]);
        answer.binaries = Some(&binaries);
        let decoded =
            codec.decode(answer).map_err(|error| self.undecodable(error, codec.size(), answer));
        if binaries.take().is_some() { Err(refusal) } else { decoded }
    }

    fn bytes(&self, special: Option<Special>, size: Size) -> Result<Buffer> {
        if let Some(reason) = special.and_then(|special| special.refusal(self.input, size)) {
            return Err(QueryError::Refused { query: self.query, reason });
        }
        match (special, size) {
            (Some(Special::SizedByBuffer { .. } | Special::NeedsInput), Size::Exact(capacity)) => {
                self.call_with_capacity(capacity)
            }
            (Some(Special::SizedByBuffer { most, .. }), _) => {
                self.call_with_capacity(most * size_of::<usize>())
            }
            _ => self.negotiate(self.query.key()),
        }
    }

    /// One call with a buffer of the given size.
    fn call_with_capacity(&self, capacity: usize) -> Result<Buffer> {
        let mut buffer = self.allocate(capacity)?;
        match self.call(self.query.key(), Some(buffer.bytes()).filter(|bytes| !bytes.is_empty()))? {
            size if size <= capacity => Ok(Buffer { size, ..buffer }),
            actual => Err(QueryError::WrongSize {
                query: self.query,
                expected: Size::Exact(capacity),
                actual,
            }),
        }
    }

    fn negotiate(&self, key: u32) -> Result<Buffer> {
        let mut capacity = self.call(key, None)?;
        for _ in 0..ATTEMPTS {
            let mut buffer = self.allocate(capacity)?;
            if capacity == 0 {
                return Ok(buffer);
            }
            capacity = match self.call(key, Some(buffer.bytes())) {
                Ok(size) if size <= capacity => return Ok(Buffer { size, ..buffer }),
                Ok(size) => size,
                // Too small a buffer has the same status as an unknown key: only a new size tells them apart.
                Err(error) if error.status() == Some(Status::InvalidValue) => {
                    match self.call(key, None)? {
                        size if size == capacity => return Err(error),
                        size => size,
                    }
                }
                Err(error) => return Err(error),
            };
        }
        Err(QueryError::Unstable { query: self.query })
    }

    fn binaries(&self) -> Result<Vec<Option<Vec<u8>>>> {
        let mut sizes = self.negotiate(ProgramInfo::BinarySizes.raw())?;
        let answer = Answer::new(sizes.bytes());
        let sizes = Vec::<usize>::from_info(answer)
            .map_err(|error| self.undecodable(error, Vec::<usize>::SIZE, answer))?;
        self.check_limit(sizes.iter().fold(0, |total: usize, size| total.saturating_add(*size)))?;

        let capacity = |&size: &usize| (size > 0).then(|| self.zeroed(size, 0, size)).transpose();
        let mut binaries: Vec<Option<Vec<u8>>> =
            sizes.iter().map(capacity).collect::<Result<_>>()?;
        if binaries.iter().any(Option::is_some) {
            let mut pointers = self.allocate(size_of_val(sizes.as_slice()))?;
            for (slot, binary) in
                pointers.bytes().chunks_exact_mut(size_of::<usize>()).zip(&mut binaries)
            {
                // The driver skips a null entry.
                let address =
                    binary.as_mut().map_or(0, |binary| binary.as_mut_ptr().expose_provenance());
                slot.copy_from_slice(&address.to_ne_bytes());
            }
            match self.call(self.query.key(), Some(pointers.bytes())) {
                // The size of the pointers is of no use, so a driver may keep it to itself.
                Ok(_) | Err(QueryError::Invalid { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(binaries)
    }

    fn call(&self, key: u32, buffer: Option<&mut [u8]>) -> Result<usize> {
        let (status, size) = (self.call)(key, buffer);
        let query = self.query;
        Err(match Status::from_raw(status) {
            Status::Success if size != NO_SIZE => return Ok(size),
            Status::Success => QueryError::Invalid {
                query,
                reason: "the driver reports success, but no size".into(),
            },
            status => match (self.missing_function)() {
                Some(function) => QueryError::MissingFunction { query, function },
                None if means_unsupported(query, status) => {
                    QueryError::Unsupported { query, status }
                }
                None => QueryError::Driver { query, status },
            },
        })
    }

    fn undecodable(&self, error: DecodeError, expected: Size, answer: Answer<'_>) -> QueryError {
        let query = self.query;
        match error {
            DecodeError::WrongSize => {
                QueryError::WrongSize { query, expected, actual: answer.bytes().len() }
            }
            DecodeError::Invalid(reason) => QueryError::Invalid { query, reason },
            DecodeError::Refused(reason) => QueryError::Refused { query, reason },
        }
    }

    fn check_limit(&self, size: usize) -> Result<()> {
        if size > MAX_ANSWER_BYTES {
            Err(QueryError::TooLarge { query: self.query, size })
        } else {
            Ok(())
        }
    }

    fn allocate(&self, size: usize) -> Result<Buffer> {
        self.check_limit(size)?;
        Ok(Buffer { blocks: self.zeroed(size.div_ceil(16), Aligned([0; 16]), size)?, size })
    }

    /// Unlike `vec!`, this does not abort when memory runs out. `size` is for the error.
    fn zeroed<T: Clone>(&self, count: usize, zero: T, size: usize) -> Result<Vec<T>> {
        let mut items = Vec::new();
        items
            .try_reserve_exact(count)
            .map_err(|_| QueryError::TooLarge { query: self.query, size })?;
        items.resize(count, zero);
        Ok(items)
    }
}

/// Aligned bytes on the heap.
struct Buffer {
    blocks: Vec<Aligned<16>>,
    size: usize,
}

impl Buffer {
    fn bytes(&mut self) -> &mut [u8] {
        let capacity = size_of_val(self.blocks.as_slice());
        // SAFETY: the blocks are initialised bytes with no padding between them.
        let all = unsafe { slice::from_raw_parts_mut(self.blocks.as_mut_ptr().cast(), capacity) };
        &mut all[..self.size]
    }
}
