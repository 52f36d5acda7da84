//! Holds a signature against a kernel's argument info.

use std::fmt;

use cl_query::{
    KernelArgAccessQualifier, KernelArgAddressQualifier, KernelArgTypeQualifier, KernelQueries,
    MemFlags, MemObjectType, Printable, Status,
};

use crate::data::plain::{OpenClType, Plain};
use crate::error::kinds::Result;
use crate::object::argument_info::ArgumentInfo;
use crate::object::image::Image;
use crate::object::kernel::Kernel;
use crate::sync::backend::Access;

const SCALARS: [(&str, usize); 11] = [
    ("char", 1),
    ("uchar", 1),
    ("short", 2),
    ("ushort", 2),
    ("half", 2),
    ("int", 4),
    ("uint", 4),
    ("float", 4),
    ("long", 8),
    ("ulong", 8),
    ("double", 8),
];

const IMAGES: [(&str, MemObjectType); 8] = [
    ("image1d_t", MemObjectType::Image1d),
    ("image1d_array_t", MemObjectType::Image1dArray),
    ("image1d_buffer_t", MemObjectType::Image1dBuffer),
    ("image2d_t", MemObjectType::Image2d),
    ("image2d_depth_t", MemObjectType::Image2d),
    ("image2d_array_t", MemObjectType::Image2dArray),
    ("image2d_array_depth_t", MemObjectType::Image2dArray),
    ("image3d_t", MemObjectType::Image3d),
];

/// An argument whose type could not be checked. `Display` says why.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unchecked {
    /// The argument's index.
    pub index: u32,
    /// What the kernel declares, such as `global real*`; `None` if the driver does not say.
    pub declared: Option<String>,
    /// The type in the signature, such as `Buffer<f32>`.
    pub expected: String,
}

impl fmt::Display for Unchecked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { index, expected, .. } = self;
        match &self.declared {
            Some(declared) => write!(
                f,
                "argument {index} is `{}`, which is taken for `{expected}`",
                Printable(declared)
            ),
            None => write!(
                f,
                "argument {index} is taken for `{expected}`: the driver has no argument info"
            ),
        }
    }
}

/// One entry of a signature.
pub(crate) struct Expected {
    pub(super) kind: Kind,
    pub(super) access: Option<Qualifier>,
    pub(super) rust: &'static str,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Value(Element),
    Global(Element),
    Local(Element),
    Image,
    Pipe,
    Sampler,
    Queue,
}

#[derive(Clone, Copy)]
pub(super) struct Element(OpenClType, usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Qualifier {
    ReadOnly,
    WriteOnly,
}

impl Expected {
    pub(super) fn new<P>(kind: Kind) -> Self {
        Self { kind, access: None, rust: std::any::type_name::<P>() }
    }
}

impl Element {
    pub(super) fn new<T: Plain>() -> Self {
        Self(T::OPENCL_TYPE, size_of::<T>())
    }

    /// Whether a kernel's type of this name is the same; `None` if that cannot be told.
    fn suits(self, declared: &str, is_pointee: bool) -> Option<bool> {
        let Self(own, size) = self;
        let stem = declared.trim_end_matches(|last: char| last.is_ascii_digit());
        let lanes = match &declared[stem.len()..] {
            "" => Some(1),
            digits => digits.parse::<usize>().ok().filter(|lanes| [2, 3, 4, 8, 16].contains(lanes)),
        };
        let Some((&(scalar, scalar_size), lanes)) =
            SCALARS.iter().find(|(name, _)| *name == stem).zip(lanes)
        else {
            return match own {
                _ if declared == "void" => Some(true),
                _ if ["sampler_t", "queue_t"].contains(&declared) => Some(false),
                OpenClType::Numbers(..) if declared.starts_with("struct ") => Some(false),
                _ => None,
            };
        };
        let has_its_size = size == scalar_size * lanes.next_power_of_two();
        match own {
            OpenClType::Numbers(name, count) => Some((name, count) == (scalar, lanes)),
            OpenClType::Array(name) => {
                Some(name == scalar && (has_its_size || is_pointee && lanes == 1))
            }
            OpenClType::Unknown if has_its_size => None,
            _ => Some(false),
        }
    }
}

/// One argument, as the driver describes it.
pub(crate) struct Declared {
    /// The most that the kernel can do with the memory.
    pub(super) access: Access,
    index: u32,
    info: Option<ArgumentInfo>,
    image: Option<MemObjectType>,
}

impl ArgumentInfo {
    fn image(&self) -> Option<MemObjectType> {
        IMAGES.iter().find(|(name, _)| *name == self.type_name).map(|(_, kind)| *kind)
    }

    fn is_pipe(&self) -> bool {
        self.qualifiers.contains(KernelArgTypeQualifier::PIPE)
    }

    /// Only images and pipes have an access qualifier.
    fn is_image(&self) -> bool {
        self.image().is_some() || self.access != KernelArgAccessQualifier::None && !self.is_pipe()
    }

    fn has(&self, access: Qualifier) -> bool {
        let is_constant = self.address == KernelArgAddressQualifier::Constant
            || self.qualifiers.contains(KernelArgTypeQualifier::CONST);
        match (self.access, access) {
            (KernelArgAccessQualifier::None, access) => {
                is_constant == (access == Qualifier::ReadOnly)
            }
            (own, Qualifier::ReadOnly) => own == KernelArgAccessQualifier::ReadOnly,
            (own, Qualifier::WriteOnly) => own == KernelArgAccessQualifier::WriteOnly,
        }
    }

    /// `None` if nothing differs, but not all can be told.
    fn suits(&self, expected: &Expected) -> Option<bool> {
        use KernelArgAddressQualifier::{Constant, Global, Local, Private};
        if expected.access.is_some_and(|access| !self.has(access)) {
            return Some(false);
        }
        let name = self.type_name.as_str();
        let pointee = self.type_name.strip_suffix('*');
        let is_opaque = |wanted| match Element(OpenClType::Struct, 0).suits(name, false) {
            _ if name == wanted => Some(true),
            None if pointee.is_none() && !name.starts_with("struct ") => None,
            _ => Some(false),
        };
        match (expected.kind, self.address) {
            (Kind::Pipe, _) => Some(self.is_pipe()),
            (Kind::Image, _) if self.is_image() => self.image().map(|_| true),
            _ if self.is_pipe() || self.is_image() => Some(false),
            (Kind::Sampler, Private) => is_opaque("sampler_t"),
            (Kind::Queue, Private) => is_opaque("queue_t"),
            (Kind::Value(element), Private) => element.suits(name, false),
            (Kind::Global(element), Global | Constant) | (Kind::Local(element), Local) => {
                element.suits(pointee?, true)
            }
            _ => Some(false),
        }
    }
}

impl fmt::Display for ArgumentInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.access, self.address) {
            (KernelArgAccessQualifier::ReadOnly, _) => "read_only ",
            (KernelArgAccessQualifier::WriteOnly, _) => "write_only ",
            (KernelArgAccessQualifier::ReadWrite, _) => "read_write ",
            (_, KernelArgAddressQualifier::Global) if self.has(Qualifier::ReadOnly) => {
                "global const "
            }
            (_, KernelArgAddressQualifier::Global) => "global ",
            (_, KernelArgAddressQualifier::Constant) => "constant ",
            (_, KernelArgAddressQualifier::Local) => "local ",
            _ => "",
        })?;
        write!(f, "{}{}", if self.is_pipe() { "pipe " } else { "" }, self.type_name)
    }
}

impl fmt::Display for Declared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.info {
            Some(info) => write!(f, "argument {} (`{}`) is `{info}`", self.index, info.name),
            None => write!(f, "argument {} is unchecked", self.index),
        }
    }
}

impl Declared {
    /// What is wrong with the image's shape or flags, as the words before its type's name.
    pub(super) fn objection_to(&self, image: &Image) -> Result<Option<String>> {
        let Some(info) = &self.info else { return Ok(None) };
        let kind = image.layout()?.kind;
        let forbidden = image.state().flags
            & match info.access {
                KernelArgAccessQualifier::ReadOnly => MemFlags::WRITE_ONLY,
                KernelArgAccessQualifier::WriteOnly => MemFlags::READ_ONLY,
                _ => MemFlags::READ_ONLY | MemFlags::WRITE_ONLY,
            };
        Ok(match self.image {
            Some(declared) if declared != kind => Some(format!("it is given a {kind}")),
            _ => (!forbidden.is_empty()).then(|| format!("it is given a {forbidden}")),
        })
    }
}

pub(super) fn check_signature(
    kernel: &Kernel,
    cached: &[ArgumentInfo],
    expected: &[Expected],
) -> Result<(Box<[Declared]>, Vec<Unchecked>)> {
    let count = kernel.num_args()?;
    if count as usize != expected.len() {
        let reason = format!("it has {count} arguments, but the signature has {}", expected.len());
        return Err(kernel.error(None, Status::InvalidKernelArgs, reason));
    }
    let mut unchecked = Vec::new();
    let check = |(index, expected): (u32, &Expected)| {
        let info = match cached
            .get(index as usize)
            .cloned()
            .map_or_else(|| ArgumentInfo::read(&kernel.arg(index)?), Ok)
        {
            Err(error)
                if error.is_unsupported()
                    || error.status() == Some(Status::KernelArgInfoNotAvailable) =>
            {
                None
            }
            info => Some(info?),
        };
        let image = info.as_ref().and_then(ArgumentInfo::image);
        let is_read_only = info.as_ref().is_some_and(|info| info.has(Qualifier::ReadOnly));
        let access = if is_read_only { Access::Read } else { Access::Write };
        let argument = Declared { access, index, info, image };
        let rust = without_modules(expected.rust);
        match argument.info.as_ref().and_then(|info| info.suits(expected)) {
            Some(true) => {}
            Some(false) => {
                let reason = format!("{argument}, but the signature has `{rust}`");
                return Err(kernel.error(Some(index), Status::InvalidArgValue, reason));
            }
            None => unchecked.push(Unchecked {
                index,
                declared: argument.info.as_ref().map(ArgumentInfo::to_string),
                expected: rust,
            }),
        }
        Ok(argument)
    };
    let declared = (0..).zip(expected).map(check).collect::<Result<_>>()?;
    Ok((declared, unchecked))
}

/// Turns `core::option::Option<cl_runtime::Buffer<f32>>` into `Option<Buffer<f32>>`.
pub(super) fn without_modules(rust: &str) -> String {
    let pieces = rust.split_inclusive(['<', '[', ' ']);
    pieces.map(|piece| piece.rsplit("::").next().unwrap_or(piece)).collect()
}
