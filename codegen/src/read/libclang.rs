//! A safe view of the few parts of libclang that the generator uses.

#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::path::PathBuf;
use std::ptr;

use clang_sys::*;

use crate::error::{Error, Result};

const STACK_BYTES: usize = 64 << 20;

/// A parsed file. libclang is loaded per thread, and the pointers keep this from leaving its thread.
pub(super) struct Unit {
    index: CXIndex,
    unit: CXTranslationUnit,
}

/// A declaration in a [`Unit`].
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(CXCursor, PhantomData<&'a Unit>);

/// A type in a [`Unit`].
#[derive(Clone, Copy)]
pub(super) struct Type<'a>(CXType, PhantomData<&'a Unit>);

/// What the compiler computes for a variable's initialiser.
pub(super) enum Evaluated {
    Integer { value: i128, is_signed: bool },
    Float(f64),
    Text(Vec<u8>),
}

/// An error, at the place where the macros in it were used.
pub(super) struct Diagnostic {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub message: String,
}

/// Whether the compiler reads the bodies of functions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bodies {
    Read,
    Skipped,
}

/// Runs `work` on a thread of its own, since libclang evaluates an expression by recursion, on the thread that asks.
pub(crate) fn with_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread =
            thread.map_err(|cause| Error::new(format_args!("cannot start a thread: {cause}")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn ensure_loaded() -> Result<()> {
    if is_loaded() {
        return Ok(());
    }
    load().map_err(|cause| {
        Error::new(format_args!(
            "cannot load libclang: install it (`libclang-dev` on Debian and Ubuntu) or set \
             LIBCLANG_PATH to its folder ({cause})"
        ))
    })
}

/// The library's file, and its major version if it states one.
pub(super) fn library() -> Result<(PathBuf, Option<u32>)> {
    ensure_loaded()?;
    // SAFETY: libclang is loaded, and the call takes no pointer.
    let version = take(unsafe { clang_getClangVersion() });
    let number = version.split_once("version ").and_then(|(_, rest)| rest.split('.').next());
    let path = get_library().map(|library| library.path().to_owned());
    Ok((path.unwrap_or_default(), number.and_then(|major| major.parse().ok())))
}

impl Unit {
    /// The arguments name the main file. `files` has the text of files by path, in place of what is on disk.
    /// `None` if libclang refuses the arguments.
    pub(super) fn parse(
        arguments: &[String],
        files: &BTreeMap<String, Vec<u8>>,
        bodies: Bodies,
    ) -> Result<Option<Self>> {
        ensure_loaded()?;
        let skipping = match bodies {
            Bodies::Read => CXTranslationUnit_None,
            Bodies::Skipped => CXTranslationUnit_SkipFunctionBodies,
        };
        let (arguments, paths) = (c_strings(arguments)?, c_strings(files.keys())?);
        let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        let (list, count) = (pointers.as_ptr(), pointers.len() as _);
        let unsaved = |(path, text): (&CString, &Vec<u8>)| CXUnsavedFile {
            Filename: path.as_ptr(),
            Contents: text.as_ptr().cast(),
            Length: text.len() as _,
        };
        let mut files: Vec<_> = paths.iter().zip(files.values()).map(unsaved).collect();
        // SAFETY: libclang is loaded, and the call takes no pointer.
        let index = unsafe { clang_createIndex(0, 0) };
        // SAFETY: the arguments and the files outlive the call, which copies them.
        let unit = unsafe {
            clang_parseTranslationUnit(
                index,
                ptr::null(),
                list,
                count,
                files.as_mut_ptr(),
                files.len() as _,
                CXTranslationUnit_KeepGoing | skipping,
            )
        };
        Ok(Some(Self { index, unit }).filter(|_| !unit.is_null()))
    }

    pub(super) fn errors(&self) -> Vec<Diagnostic> {
        // SAFETY: the index is below the count, and the diagnostic is disposed of after its last use.
        let error = |index| unsafe {
            let diagnostic = clang_getDiagnostic(self.unit, index);
            let error =
                (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error).then(|| {
                    let (file, line, column, _) =
                        expansion(clang_getDiagnosticLocation(diagnostic));
                    let message = take(clang_getDiagnosticSpelling(diagnostic));
                    Diagnostic { file, line, column, message }
                });
            clang_disposeDiagnostic(diagnostic);
            error
        };
        // SAFETY: the unit is live.
        (0..unsafe { clang_getNumDiagnostics(self.unit) }).filter_map(error).collect()
    }

    /// Every file that was included.
    pub(super) fn files(&self) -> Vec<String> {
        extern "C" fn visit(file: CXFile, _: *mut CXSourceLocation, _: u32, list: CXClientData) {
            // SAFETY: the file is of the unit that is being visited, and `list` is `files` below.
            unsafe { (*list.cast::<Vec<String>>()).push(take(clang_getFileName(file))) };
        }
        let mut files: Vec<String> = Vec::new();
        // SAFETY: the unit is live, and `files` outlives the call.
        unsafe { clang_getInclusions(self.unit, visit, (&raw mut files).cast()) };
        files
    }

    pub(super) fn declarations(&self) -> Vec<Cursor<'_>> {
        // SAFETY: the unit is live, and the cursor borrows it.
        Cursor::new(unsafe { clang_getTranslationUnitCursor(self.unit) }).children()
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the unit any more, and libclang ignores a null one.
        unsafe {
            clang_disposeTranslationUnit(self.unit);
            clang_disposeIndex(self.index);
        }
    }
}

fn c_strings<'a>(texts: impl IntoIterator<Item = &'a String>) -> Result<Vec<CString>> {
    texts.into_iter().map(|text| CString::new(text.as_str()).map_err(Error::new)).collect()
}

/// Copies a string that libclang has just returned, and disposes of it.
fn take(string: CXString) -> String {
    // SAFETY: only libclang makes a `CXString`. Its text is null or a C string until it is disposed of.
    unsafe {
        let text = clang_getCString(string);
        let text = (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned());
        clang_disposeString(string);
        text.unwrap_or_default()
    }
}

/// The file, the line, the column and the offset in bytes.
///
/// # Safety
///
/// The location's unit is live.
unsafe fn expansion(location: CXSourceLocation) -> (String, usize, usize, usize) {
    let (mut file, mut line, mut column, mut offset) = (ptr::null_mut(), 0, 0, 0);
    // SAFETY: the unit is live. The file may be null.
    let name = unsafe {
        clang_getExpansionLocation(location, &mut file, &mut line, &mut column, &mut offset);
        clang_getFileName(file)
    };
    (take(name), line as usize, column as usize, offset as usize)
}

/// Methods that pass the cursor or type to one function, and convert its result.
macro_rules! getters {
    ($(fn $name:ident -> $result:ty = $function:ident => $convert:expr;)*) => {$(
        pub(super) fn $name(self) -> $result {
            // SAFETY: `self` borrows its unit. These functions accept a cursor or type of any kind.
            $convert(unsafe { $function(self.0) })
        }
    )*};
}

fn is_true(flag: u32) -> bool {
    flag != 0
}

/// libclang reports errors as negative sizes.
fn size(number: i64) -> Option<usize> {
    number.try_into().ok()
}

/// # Safety
///
/// `list` points to a `Vec<CXCursor>` that nothing else uses during the call.
unsafe fn push(list: CXClientData, cursor: CXCursor) {
    // SAFETY: `list` points to this type, and no other reference to it is in use.
    unsafe { &mut *list.cast::<Vec<CXCursor>>() }.push(cursor);
}

impl<'a> Cursor<'a> {
    fn new(cursor: CXCursor) -> Self {
        Self(cursor, PhantomData)
    }

    getters! {
        fn kind -> CXCursorKind = clang_getCursorKind => std::convert::identity;
        fn name -> String = clang_getCursorSpelling => take;
        fn ty -> Type<'a> = clang_getCursorType => Type::new;
        fn typedef_target -> Type<'a> = clang_getTypedefDeclUnderlyingType => Type::new;
        fn enum_type -> Type<'a> = clang_getEnumDeclIntegerType => Type::new;
        fn signed_value -> i128 = clang_getEnumConstantDeclValue => i128::from;
        fn unsigned_value -> i128 = clang_getEnumConstantDeclUnsignedValue => i128::from;
        fn is_definition -> bool = clang_isCursorDefinition => is_true;
        fn is_inline -> bool = clang_Cursor_isFunctionInlined => is_true;
        fn canonical -> Self = clang_getCanonicalCursor => Self::new;
        fn parent -> Self = clang_getCursorSemanticParent => Self::new;
        fn is_bit_field -> bool = clang_Cursor_isBitField => is_true;
        fn bit_offset -> Option<usize> = clang_Cursor_getOffsetOfField => size;
        fn linkage -> CXLinkageKind = clang_getCursorLinkage => std::convert::identity;
    }

    pub(super) fn children(self) -> Vec<Self> {
        extern "C" fn visit(
            child: CXCursor,
            _: CXCursor,
            list: CXClientData,
        ) -> CXChildVisitResult {
            // SAFETY: `list` is `children` below.
            unsafe { push(list, child) };
            CXChildVisit_Continue
        }
        let mut children: Vec<CXCursor> = Vec::new();
        // SAFETY: the cursor borrows its unit, and `children` outlives the call.
        unsafe { clang_visitChildren(self.0, visit, (&raw mut children).cast()) };
        children.into_iter().map(Self::new).collect()
    }

    /// The file and the line.
    pub(super) fn location(self) -> (String, usize) {
        // SAFETY: the cursor borrows its unit.
        let (file, line, ..) = unsafe { expansion(clang_getCursorLocation(self.0)) };
        (file, line)
    }

    /// Where the name is in its file, or the macro that declares it.
    pub(super) fn offset(self) -> usize {
        // SAFETY: the cursor borrows its unit.
        unsafe { expansion(clang_getCursorLocation(self.0)) }.3
    }

    #[allow(non_upper_case_globals)]
    pub(super) fn evaluate(self) -> Option<Evaluated> {
        // SAFETY: the cursor borrows its unit.
        let result = Some(unsafe { clang_Cursor_Evaluate(self.0) }).filter(|raw| !raw.is_null())?;
        // SAFETY: each getter suits the result's kind, and the result is disposed of after its last use.
        unsafe {
            let value = match clang_EvalResult_getKind(result) {
                CXEval_Int if is_true(clang_EvalResult_isUnsignedInt(result)) => {
                    let value = clang_EvalResult_getAsUnsigned(result).into();
                    Some(Evaluated::Integer { value, is_signed: false })
                }
                CXEval_Int => {
                    let value = clang_EvalResult_getAsLongLong(result).into();
                    Some(Evaluated::Integer { value, is_signed: true })
                }
                CXEval_Float => Some(Evaluated::Float(clang_EvalResult_getAsDouble(result))),
                CXEval_StrLiteral => {
                    let text = CStr::from_ptr(clang_EvalResult_getAsStr(result));
                    Some(Evaluated::Text(text.to_bytes().to_owned()))
                }
                _ => None,
            };
            clang_EvalResult_dispose(result);
            value
        }
    }
}

/// Cursors are equal if they declare the same thing.
impl PartialEq for Cursor<'_> {
    fn eq(&self, other: &Self) -> bool {
        // SAFETY: both cursors borrow their unit.
        is_true(unsafe { clang_equalCursors(self.canonical().0, other.canonical().0) })
    }
}

impl Eq for Cursor<'_> {}

impl Hash for Cursor<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        // SAFETY: the cursor borrows its unit.
        hasher.write_u32(unsafe { clang_hashCursor(self.canonical().0) });
    }
}

impl<'a> Type<'a> {
    fn new(ty: CXType) -> Self {
        Self(ty, PhantomData)
    }

    getters! {
        fn name -> String = clang_getTypeSpelling => take;
        fn declaration -> Cursor<'a> = clang_getTypeDeclaration => Cursor::new;
        fn canonical -> Self = clang_getCanonicalType => Self::new;
        fn without_keyword -> Self = clang_Type_getNamedType => Self::new;
        fn pointee -> Self = clang_getPointeeType => Self::new;
        fn element -> Self = clang_getArrayElementType => Self::new;
        fn lane -> Self = clang_getElementType => Self::new;
        fn lanes -> Option<usize> = clang_getNumElements => size;
        fn without_atomic -> Self = clang_Type_getValueType => Self::new;
        fn is_volatile -> bool = clang_isVolatileQualifiedType => is_true;
        fn result -> Self = clang_getResultType => Self::new;
        fn is_const -> bool = clang_isConstQualifiedType => is_true;
        fn is_variadic -> bool = clang_isFunctionTypeVariadic => is_true;
        fn convention -> CXCallingConv = clang_getFunctionTypeCallingConv => std::convert::identity;
        fn length -> Option<usize> = clang_getArraySize => size;
        fn size -> Option<usize> = clang_Type_getSizeOf => size;
        fn align -> Option<usize> = clang_Type_getAlignOf => size;
    }

    pub(super) fn kind(self) -> CXTypeKind {
        self.0.kind
    }

    /// Clang's number for it, which is 0 for none.
    pub(super) fn address_space(self) -> u32 {
        if self.kind() == CXType_Invalid {
            return 0;
        }
        // SAFETY: the type borrows its unit, and is valid.
        unsafe { clang_getAddressSpace(self.0) }
    }

    pub(super) fn parameters(self) -> Vec<Self> {
        // SAFETY: the type borrows its unit. The count is negative for anything but a function.
        let count = unsafe { clang_getNumArgTypes(self.0) }.try_into().unwrap_or(0);
        // SAFETY: the index is below the count.
        (0..count).map(|index| Self::new(unsafe { clang_getArgType(self.0, index) })).collect()
    }

    /// The fields of a struct or union, with those that hold anonymous members.
    pub(super) fn fields(self) -> Vec<Cursor<'a>> {
        extern "C" fn visit(field: CXCursor, list: CXClientData) -> CXVisitorResult {
            // SAFETY: `list` is `fields` below.
            unsafe { push(list, field) };
            CXVisit_Continue
        }
        let mut fields: Vec<CXCursor> = Vec::new();
        // SAFETY: the type borrows its unit, and `fields` outlives the call.
        unsafe { clang_Type_visitFields(self.0, visit, (&raw mut fields).cast()) };
        fields.into_iter().map(Cursor::new).collect()
    }
}
