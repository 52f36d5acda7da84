//! Holds one entry of a signature against a kernel's argument info.

use std::fmt;

use cl_query::{
    KernelArgAccessQualifier, KernelArgAddressQualifier, KernelArgTypeQualifier, MemFlags,
    MemObjectType, Status,
};

use super::layout::{Place, Role, Verdict};
use super::numbers::{Number, Suitable};
use crate::data::plain::{OpenClType, TypeLayout};
use crate::error::kinds::Result;
use crate::object::argument_info::ArgumentInfo;
use crate::object::image::Image;
use crate::object::kernel::Kernel;
use crate::object::program::{Program, Signs};
use crate::program::recipe::Words;
use crate::sync::backend::Access;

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

/// One entry of a signature.
#[derive(Clone, Copy)]
pub(crate) struct Expected {
    pub(super) kind: Kind,
    pub(super) access: Option<Qualifier>,
    pub(super) rust: &'static str,
    pub(super) name: Option<&'static str>,
    /// What the kernel is expected to call the value's type, or the type pointed to.
    pub(super) c_type: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Value(TypeLayout),
    Global(TypeLayout),
    Local(TypeLayout),
    /// A buffer of any elements.
    Bytes,
    Image,
    Pipe,
    Sampler,
    Queue,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Qualifier {
    ReadOnly,
    WriteOnly,
}

/// What the argument info says of an entry.
pub(super) enum Finding {
    Decided(Verdict),
    /// Only the compiler knows this type.
    Open(String),
}

impl Expected {
    pub(super) fn new<P>(kind: Kind) -> Self {
        Self { kind, access: None, rust: std::any::type_name::<P>(), name: None, c_type: None }
    }

    /// What to ask the compiler, if the kernel has this type. A driver's text must not become code.
    pub(super) fn question(&self, c_type: &str, words: &Words<'_>) -> Option<Place> {
        if !c_type.chars().all(|next| next.is_alphanumeric() || "_$ []()*".contains(next))
            || c_type.matches('(').count() != c_type.matches(')').count()
        {
            return None;
        }
        match self.kind {
            Kind::Value(layout) => Some(Place::new(c_type, layout, Role::Value, words)),
            Kind::Global(layout) | Kind::Local(layout) => {
                Some(Place::new(c_type, layout, Role::Pointee, words))
            }
            Kind::Sampler => Some(Place::opaque(c_type, "sampler_t")),
            Kind::Queue => Some(Place::opaque(c_type, "queue_t")),
            Kind::Bytes | Kind::Image | Kind::Pipe => None,
        }
    }
}

fn decided(is_same: bool) -> Finding {
    Finding::Decided(if is_same { Verdict::Same } else { Verdict::Differs(String::new()) })
}

fn compare_type(layout: &TypeLayout, name: &str, is_pointee: bool, signs: Signs) -> Finding {
    let Some(declared) = Number::parse(name) else {
        return match name {
            "void" => decided(true),
            "sampler_t" | "queue_t" => decided(false),
            _ => Finding::Open(name.to_owned()),
        };
    };
    let Some(suitable) = Suitable::new(layout) else {
        let is_struct = matches!(layout.innermost().kind, OpenClType::Struct(_));
        return match !is_struct && layout.size == declared.size() {
            true => Finding::Decided(Verdict::Partly),
            false => decided(false),
        };
    };
    let suits = |declared| suitable.has(declared, layout.size, is_pointee);
    match signs {
        _ if suits(declared) || !declared.unsigned().is_some_and(suits) => decided(suits(declared)),
        Signs::Known => decided(false),
        Signs::Absent => decided(true),
        Signs::Uncertain => Finding::Decided(Verdict::Partly),
    }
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

    pub(super) fn compare(&self, expected: &Expected, signs: Signs) -> Finding {
        use KernelArgAddressQualifier::{Constant, Global, Local, Private};
        if expected.access.is_some_and(|access| !self.has(access)) {
            return decided(false);
        }
        let name = self.type_name.as_str();
        // A typedef may hide the pointer itself.
        let pointee = name.strip_suffix('*').map_or_else(|| format!("*({name})0"), str::to_owned);
        let opaque = |wanted: &str| match name {
            _ if name == wanted => decided(true),
            "sampler_t" | "queue_t" => decided(false),
            _ if Number::parse(name).is_some() || name.contains(['*', ' ']) => decided(false),
            _ => Finding::Open(name.to_owned()),
        };
        match (expected.kind, self.address) {
            (Kind::Pipe, _) => decided(self.is_pipe()),
            (Kind::Image, _) if self.is_image() => match self.image() {
                Some(_) => decided(true),
                None => Finding::Decided(Verdict::Partly),
            },
            _ if self.is_pipe() || self.is_image() => decided(false),
            (Kind::Sampler, Private) => opaque("sampler_t"),
            (Kind::Queue, Private) => opaque("queue_t"),
            (Kind::Value(layout), Private) => compare_type(&layout, name, false, signs),
            (Kind::Global(layout), Global | Constant) | (Kind::Local(layout), Local) => {
                compare_type(&layout, &pointee, true, signs)
            }
            (Kind::Bytes, Global | Constant) => match Number::parse(&pointee) {
                Some(number) => decided(number.is_byte()),
                None if pointee == "void" => decided(true),
                None => Finding::Decided(Verdict::Unknown),
            },
            _ => decided(false),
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

/// One argument, as the driver describes it.
pub(crate) struct Declared {
    /// The most that the kernel can do with the memory.
    pub(super) access: Access,
    /// The flags that a memory object must not have.
    pub(super) forbidden: MemFlags,
    pub(super) index: u32,
    pub(super) info: Option<ArgumentInfo>,
    pub(super) expected: Expected,
    image: Option<MemObjectType>,
}

impl Declared {
    pub(super) fn read(
        program: &Program,
        kernel: &Kernel,
        index: u32,
        expected: Expected,
    ) -> Result<Self> {
        let cached = program.cached_argument_info(kernel.name()).get(index as usize).cloned();
        let info = match cached.map_or_else(|| ArgumentInfo::read(&kernel.arg(index)?), Ok) {
            Err(error)
                if error.is_unsupported()
                    || error.status() == Some(Status::KernelArgInfoNotAvailable) =>
            {
                None
            }
            info => Some(info?),
        };
        let is_read_only = info.as_ref().is_some_and(|info| info.has(Qualifier::ReadOnly));
        // A pointer that is not `const` may still only be read, so it forbids nothing.
        let forbidden = match (info.as_ref().map(|info| info.access), expected.access) {
            (Some(KernelArgAccessQualifier::ReadWrite), _) => {
                MemFlags::READ_ONLY | MemFlags::WRITE_ONLY
            }
            (Some(KernelArgAccessQualifier::WriteOnly), _) | (_, Some(Qualifier::WriteOnly)) => {
                MemFlags::READ_ONLY
            }
            (_, access) if is_read_only || access.is_some() => MemFlags::WRITE_ONLY,
            _ => MemFlags::empty(),
        };
        Ok(Self {
            access: if is_read_only { Access::Read } else { Access::Write },
            forbidden,
            index,
            image: info.as_ref().and_then(ArgumentInfo::image),
            info,
            expected,
        })
    }

    /// The signature's type, as `Option<Buffer<f32>>` for `core::option::Option<cl_runtime::Buffer<f32>>`.
    pub(super) fn rust(&self) -> String {
        let pieces = self.expected.rust.split_inclusive(['<', '[', ' ']);
        pieces.map(|piece| piece.rsplit("::").next().unwrap_or(piece)).collect()
    }

    /// The image's type, if the kernel declares another.
    pub(super) fn wrong_shape(&self, image: &Image) -> Result<Option<MemObjectType>> {
        let Some(declared) = self.image else { return Ok(None) };
        Ok(Some(image.layout()?.kind).filter(|kind| *kind != declared))
    }
}

impl fmt::Display for Declared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let index = self.index;
        match (&self.info, self.expected.c_type) {
            (Some(info), _) => {
                write!(f, "argument {index} (`{}`) is `{info}`", info.name_in_source())
            }
            (None, Some(c_type)) => write!(f, "argument {index} has the type `{c_type}`"),
            (None, None) => write!(f, "argument {index} is taken for `{}`", self.rust()),
        }
    }
}
