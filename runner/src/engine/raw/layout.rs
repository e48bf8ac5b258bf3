//! Mirrors of the private structs of quickjs-ng 0.18.0, each cut off after the last field that is needed.

use std::ffi::{c_char, c_int, c_void};

use rquickjs::qjs::{JSAtom, JSContext, JSValue};

pub const ENGINE_VERSION: &str = "0.18.0";

/// The engine's numbers for its built-in classes.
pub mod class {
    pub const ARRAY: u16 = 2;
    pub const ERROR: u16 = 3;
    pub const NUMBER: u16 = 4;
    pub const STRING: u16 = 5;
    pub const BOOLEAN: u16 = 6;
    pub const SYMBOL: u16 = 7;
    pub const ARGUMENTS: u16 = 8;
    pub const MAPPED_ARGUMENTS: u16 = 9;
    pub const DATE: u16 = 10;
    pub const BYTECODE_FUNCTION: u16 = 13;
    pub const C_FUNCTION_DATA: u16 = 15;
    pub const GENERATOR_FUNCTION: u16 = 17;
    pub const REGEXP: u16 = 19;
    pub const ARRAY_BUFFER: u16 = 20;
    pub const SHARED_ARRAY_BUFFER: u16 = 21;
    pub const FIRST_TYPED_ARRAY: u16 = 22;
    pub const LAST_TYPED_ARRAY: u16 = 33;
    pub const DATA_VIEW: u16 = 34;
    pub const BIG_INT: u16 = 35;
    pub const MAP: u16 = 36;
    pub const SET: u16 = 37;
    pub const WEAK_MAP: u16 = 38;
    pub const WEAK_SET: u16 = 39;
    pub const MAP_ITERATOR: u16 = 44;
    pub const SET_ITERATOR: u16 = 45;
    pub const GENERATOR: u16 = 49;
    pub const PROXY: u16 = 51;
    pub const PROMISE: u16 = 52;
    pub const PROMISE_RESOLVE_FUNCTION: u16 = 53;
    pub const PROMISE_REJECT_FUNCTION: u16 = 54;
    pub const ASYNC_FUNCTION: u16 = 55;
    pub const ASYNC_FUNCTION_REJECT: u16 = 57;
    pub const ASYNC_GENERATOR_FUNCTION: u16 = 59;
    pub const ASYNC_GENERATOR: u16 = 60;
}

#[repr(C)]
pub struct Link {
    pub previous: *mut Link,
    pub next: *mut Link,
}

/// The run of `JSRuntime` around the interrupt handler's opaque pointer, which is how it is found.
#[repr(C)]
pub struct RuntimeTail {
    pub stack_limit: usize,
    pub exception: JSValue,
    pub in_out_of_memory: bool,
    pub in_build_stack_trace: bool,
    pub in_free: bool,
    pub current_frame: *mut StackFrame,
    pub interrupt_handler: *mut c_void,
    pub interrupt_opaque: *mut c_void,
    pub other_hooks: [*mut c_void; 7],
    pub jobs: Link,
}

/// The start of `JSContext`. In the runtime, the table of classes comes right before the head of `siblings`, and the
/// list of everything that is collected right after it.
#[repr(C)]
pub struct ContextHead {
    pub link: Link,
    pub runtime: *mut c_void,
    pub siblings: Link,
}

/// The run of `JSContext` that starts with the global object, which is how it is found.
#[repr(C)]
pub struct ContextTail {
    pub global: JSValue,
    pub lexicals: JSValue,
    pub time_origin: f64,
    pub random_state: u64,
    pub interrupt_counter: c_int,
    pub modules: Link,
    pub compile_regexp: *mut c_void,
    pub eval: EvalFunction,
}

pub type EvalFunction =
    unsafe extern "C" fn(*mut JSContext, JSValue, *const c_char, usize, *const c_char, c_int, c_int, c_int) -> JSValue;
pub type CallFunction = unsafe extern "C" fn(*mut JSContext, JSValue, JSValue, c_int, *mut JSValue, c_int) -> JSValue;

#[repr(C)]
pub struct Class {
    pub id: u32,
    pub name: JSAtom,
    pub finalizer: *mut c_void,
    pub mark: *mut c_void,
    pub call: Option<CallFunction>,
    pub exotic: *mut c_void,
}

#[repr(C)]
pub struct StackFrame {
    pub previous: *mut StackFrame,
    pub function: JSValue,
    pub arguments: *mut JSValue,
    pub variables: *mut JSValue,
    pub var_refs: *mut *mut VarRef,
    /// Just past the instruction that is calling out.
    pub pc: *const u8,
    pub var_ref_count: u16,
    pub argument_count: u16,
    pub is_strict: bool,
    pub is_constructor: bool,
    pub suspended_top: *mut JSValue,
    pub coroutine: *mut c_void,
}

#[repr(C)]
pub struct Object<Data> {
    pub link: Link,
    pub flags: [u8; 2],
    pub class: u16,
    pub shape: *mut c_void,
    pub properties: *mut c_void,
    pub first_weak_ref: *mut c_void,
    pub data: Data,
}

#[repr(C)]
pub struct FunctionData {
    pub bytecode: *mut Bytecode,
    pub var_refs: *mut *mut VarRef,
}

#[repr(C)]
pub struct Bytecode {
    pub link: Link,
    pub flags: [u8; 2],
    pub code: *mut u8,
    pub code_length: c_int,
    pub name: JSAtom,
    /// The arguments, then the variables.
    pub locals: *mut VarDef,
    pub captures: *mut ClosureVar,
    pub argument_count: u16,
    pub variable_count: u16,
    pub defined_argument_count: u16,
    pub stack_size: u16,
    pub var_ref_count: u16,
    pub capture_count: u16,
    pub constant_count: c_int,
    pub realm: *mut c_void,
    pub constants: *mut JSValue,
    pub filename: JSAtom,
    pub line: c_int,
    pub column: c_int,
    pub source_length: c_int,
    pub line_table_length: c_int,
    pub line_table: *mut u8,
    pub source: *mut u8,
}

/// Bits of `Bytecode::flags`, by byte.
pub const STRICT: [u8; 2] = [1, 0];
pub const FUNCTION_KIND: u8 = 0b0110_0000;
pub const ASYNC_KIND: u8 = 0b0100_0000;
/// Strictness, and whether `new.target`, `super.x` and `arguments` may be written.
pub const SYNTAX_FLAGS: [u8; 2] = [0b1000_0001, 0b0110];

/// A bit of `VarDef::flags`.
pub const CAPTURED: u8 = 0b100;

#[repr(C)]
pub struct VarDef {
    pub name: JSAtom,
    pub level: c_int,
    pub next: c_int,
    /// From the lowest bit: constant, lexical, captured, static private, then four bits of kind.
    pub flags: u8,
    pub var_ref: u16,
    pub function_pool_index: c_int,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ClosureVar {
    /// From the lowest bit: three bits of origin, lexical, constant.
    pub flags: u8,
    pub kind: u8,
    pub index: u16,
    pub name: JSAtom,
}

#[repr(C)]
pub struct VarRef {
    pub link: Link,
    pub is_closed: bool,
    pub flags: [u8; 3],
    pub value: *mut JSValue,
    pub index: u16,
    /// Only while it is open.
    pub frame: *mut StackFrame,
}

#[repr(C)]
pub struct Module {
    pub name: JSAtom,
    pub link: Link,
    pub tables: [ModuleTable; 4],
    pub attributes: JSValue,
    pub namespace: JSValue,
    pub function: JSValue,
}

#[repr(C)]
pub struct ModuleTable {
    pub entries: *mut c_void,
    pub count: c_int,
    pub capacity: c_int,
}

#[repr(C)]
pub struct AsyncFunction {
    pub link: Link,
    pub resolve_and_reject: [JSValue; 2],
    pub is_active: bool,
    pub this: JSValue,
    pub argument_count: c_int,
    pub throw_flag: bool,
    pub frame: StackFrame,
}

#[repr(C)]
pub struct Promise {
    pub state: c_int,
    pub on_fulfil: Link,
    pub on_reject: Link,
}

#[repr(C)]
pub struct Reaction {
    pub link: Link,
    pub resolve_and_reject: [JSValue; 2],
    pub handler: JSValue,
}

/// What the functions that resolve and reject a promise keep.
#[repr(C)]
pub struct Settler {
    pub promise: JSValue,
    pub shared: *mut SettlerState,
}

#[repr(C)]
pub struct SettlerState {
    pub references: c_int,
    pub is_used: bool,
}

#[repr(C)]
pub struct Job {
    pub link: Link,
    pub context: *mut c_void,
    pub function: *mut c_void,
    pub argument_count: c_int,
    pub arguments: [JSValue; 0],
}

#[repr(C)]
pub struct NativeClosure {
    pub function: *mut c_void,
    pub length: u8,
    pub data_count: u8,
    pub magic: u16,
    pub data: [JSValue; 0],
}

/// An `AsyncGenerator::state`, which lasts over an `await`.
pub const GENERATOR_EXECUTING: c_int = 3;

#[repr(C)]
pub struct AsyncGenerator {
    pub object: *mut c_void,
    pub state: c_int,
    pub this: JSValue,
    pub argument_count: c_int,
    pub throw_flag: bool,
    pub frame: StackFrame,
    pub requests: Link,
}

#[repr(C)]
pub struct Request {
    pub link: Link,
    pub kind: c_int,
    pub argument: JSValue,
    pub promise: JSValue,
}
