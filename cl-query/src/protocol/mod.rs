//! The size protocol. Every query goes through [`run_query`].
//!
//! The first call passes a buffer on the stack, which settles almost every query. Whatever is unusual
//! about its outcome, the [`exchange`] starts afresh: it queries the size, then the value.

pub(crate) mod content;
mod exchange;
mod special;

use core::ptr;

use self::exchange::Exchange;
use self::special::Special;
use crate::__private::Codec;
use crate::{Answer, Call, InfoGroup, InfoSource, Query, QueryError, Size, cl_int};

/// The largest answer that is read: 1 GiB, several times the largest real program binaries.
pub const MAX_ANSWER_BYTES: usize = 1 << 30;

/// The initial value of the size, until the driver writes one.
const NO_SIZE: usize = usize::MAX - 0x5A5A;

/// Drivers store integers and pointers straight into the buffer.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Aligned<const N: usize>([u8; N]);

/// Queries `object` for `key`. Errors call the query `label` if its group has no name for it.
// Inlined, an accessor's constant key and type leave one call and two comparisons.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn run_query<G: InfoGroup, S: InfoSource<G> + ?Sized, T>(
    object: &S,
    key: u32,
    label: &'static str,
    input: &[usize],
    make_codec: fn() -> Codec<T>,
) -> Result<T, QueryError> {
    let codec = make_codec();
    // The buffer is zeroed, since a driver may write less than it reports; small ones cost less.
    let value = match codec.size() {
        _ if Special::of::<G>(key).is_some() => None,
        Size::Exact(4) => try_on_stack(object, key, input, codec, &mut Aligned([0; 4]).0),
        Size::Exact(8) => try_on_stack(object, key, input, codec, &mut Aligned([0; 8]).0),
        Size::Exact(size @ 1..=128) => {
            try_on_stack(object, key, input, codec, &mut Aligned([0; 128]).0[..size])
        }
        Size::Multiple(2..=8) => try_on_stack(object, key, input, codec, &mut Aligned([0; 128]).0),
        _ if codec.is_long() => try_on_stack(object, key, input, codec, &mut Aligned([0; 1024]).0),
        _ => try_on_stack(object, key, input, codec, &mut Aligned([0; 256]).0),
    };
    match value {
        Some(value) => Ok(value),
        // The parts of a codec would occupy registers during every query.
        None => query_size_first(object, key, label, input, make_codec),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn try_on_stack<G: InfoGroup, S: InfoSource<G> + ?Sized, T>(
    object: &S,
    key: u32,
    input: &[usize],
    codec: Codec<T>,
    buffer: &mut [u8],
) -> Option<T> {
    let capacity = buffer.len();
    let (status, size) = call(object, key, input, Some(buffer));
    // A list that fills the buffer exactly may have been cut to fit.
    let is_whole =
        if codec.size() == Size::Exact(capacity) { size == capacity } else { size < capacity };
    if status != 0 || !is_whole {
        return None;
    }
    codec.decode(Answer::new(&buffer[..size])).ok()
}

#[cold]
#[inline(never)]
fn query_size_first<G: InfoGroup, S: InfoSource<G> + ?Sized, T>(
    object: &S,
    key: u32,
    label: &'static str,
    input: &[usize],
    make_codec: fn() -> Codec<T>,
) -> Result<T, QueryError> {
    let exchange = Exchange {
        query: Query::new::<G>(key, label),
        input,
        call: &|key, buffer| call(object, key, input, buffer),
        live_handles: object.live_handles(key),
        missing_function: &|| object.missing_function(),
    };
    exchange.run(Special::of::<G>(key), make_codec())
}

/// One call to the driver. It returns the status and the size, which is [`NO_SIZE`] if none was reported.
#[inline(always)]
fn call<G: InfoGroup, S: InfoSource<G> + ?Sized>(
    object: &S,
    key: u32,
    input: &[usize],
    buffer: Option<&mut [u8]>,
) -> (cl_int, usize) {
    let mut size = NO_SIZE;
    let buffer = buffer.map_or(ptr::slice_from_raw_parts_mut(ptr::null_mut(), 0), ptr::from_mut);
    let status = object.get_info(&mut Call { key, input, buffer, size_ret: &raw mut size });
    (status, size)
}
