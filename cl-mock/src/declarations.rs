//! Reads the kernels that a source declares. It expands no macro.

use cl_query::{KernelArgAccessQualifier, KernelArgAddressQualifier, KernelArgTypeQualifier};

pub(crate) struct Kernel {
    pub name: String,
    /// `None` for one that cannot be read.
    pub arguments: Vec<Option<Argument>>,
    /// From `reqd_work_group_size`, or else zeros.
    pub required_size: Vec<u64>,
}

pub(crate) struct Argument {
    pub name: String,
    pub type_name: String,
    pub address: KernelArgAddressQualifier,
    pub access: KernelArgAccessQualifier,
    pub qualifiers: KernelArgTypeQualifier,
}

/// PoCL's built-in kernels have dots in their names.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && !"_.".contains(character))
        .filter(|word| !word.is_empty())
}

/// A string ends with its line, at the latest.
pub(crate) fn without_comments(mut source: &str) -> String {
    let mut code = String::new();
    while let Some(start) = source.find(['/', '"']) {
        code += &source[..start];
        let rest = &source[start..];
        let (kept, length) = if rest.starts_with("//") {
            (" ", rest.find('\n'))
        } else if let Some(comment) = rest.strip_prefix("/*") {
            (" ", comment.find("*/").map(|end| end + 4))
        } else {
            let string = rest.strip_prefix('"').and_then(|text| text.find(['"', '\n']));
            let length = string.map_or(1, |end| end + 2);
            (&rest[..length], Some(length))
        };
        code += kept;
        source = length.map_or("", |length| &rest[length..]);
    }
    code + source
}

/// The items in the first brackets.
fn list(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let nest =
        |depth: &mut i32, next: char| *depth += i32::from(next == '(') - i32::from(next == ')');
    let inside = text.split_once('(').unwrap_or_default().1;
    let inside = inside.split(|next| {
        nest(&mut depth, next);
        depth < 0
    });
    let mut depth = 0;
    let items = inside.into_iter().next().unwrap_or_default().split(move |next| {
        nest(&mut depth, next);
        depth == 0 && next == ','
    });
    items.map(str::trim).filter(|item| !["", "void"].contains(item))
}

/// A kernel's name is the word after the first `void` that follows each `kernel`.
pub(crate) fn kernels(source: &str) -> Vec<Kernel> {
    let code = without_comments(source);
    let mut words = words(&code);
    let next_kernel = || {
        words.find(|word| ["kernel", "__kernel"].contains(word))?;
        words.find(|word| *word == "void")?;
        let name = words.next()?;
        let (before, after) = code.split_at(name.as_ptr().addr() - code.as_ptr().addr());
        let attribute = before.rsplit([';', '}']).next()?.split_once("reqd_work_group_size");
        let required_size =
            attribute.and_then(|(_, sizes)| list(sizes).map(|size| size.parse().ok()).collect());
        Some(Kernel {
            name: name.to_owned(),
            arguments: list(after).map(argument).collect(),
            required_size: required_size.unwrap_or(vec![0; 3]),
        })
    };
    std::iter::from_fn(next_kernel).collect()
}

fn argument(declaration: &str) -> Option<Argument> {
    use {
        KernelArgAccessQualifier as Access, KernelArgAddressQualifier as Address,
        KernelArgTypeQualifier as Qualifier,
    };
    let mut address = Address::Private;
    let mut access = Access::None;
    let mut qualifiers = Qualifier::empty();
    let mut rest = Vec::new();
    let is_pointer = declaration.contains('*');
    for word in words(declaration) {
        match word.trim_start_matches("__") {
            "global" => address = Address::Global,
            "local" => address = Address::Local,
            "constant" => {
                (address, qualifiers) = (Address::Constant, qualifiers | Qualifier::CONST)
            }
            "read_only" => access = Access::ReadOnly,
            "write_only" => access = Access::WriteOnly,
            "read_write" => access = Access::ReadWrite,
            // After the star it is about the pointer.
            "const"
                if declaration
                    .find('*')
                    .is_some_and(|star| word.as_ptr() < declaration[star..].as_ptr()) =>
            {
                qualifiers |= Qualifier::CONST
            }
            "volatile" => qualifiers |= Qualifier::VOLATILE,
            "restrict" => qualifiers |= Qualifier::RESTRICT,
            "pipe" => qualifiers |= Qualifier::PIPE,
            "const" | "private" => {}
            _ => rest.push(word),
        }
    }
    let (name, type_words) = rest.split_last().filter(|(_, type_words)| !type_words.is_empty())?;
    let type_name =
        type_words.join(" ").replace("unsigned ", "u") + if is_pointer { "*" } else { "" };
    if type_name.starts_with("image") && type_name.ends_with("_t")
        || qualifiers.contains(Qualifier::PIPE)
    {
        (address, access) =
            (Address::Global, if access == Access::None { Access::ReadOnly } else { access });
    }
    // A macro or a typedef may hide the address space.
    let is_plain = if address == Address::Private {
        !is_pointer
    } else {
        is_pointer || access != Access::None
    };
    let is_plain = is_plain && !declaration.contains(['(', '[']);
    is_plain.then(|| Argument { name: (*name).to_owned(), type_name, address, access, qualifiers })
}
