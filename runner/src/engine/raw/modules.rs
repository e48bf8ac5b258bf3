//! The engine's callbacks for `import`.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{self, NonNull};

use rquickjs::qjs::{self, JSContext, JSModuleDef, JSValue};
use rquickjs::{Ctx, Result};

use super::{Compiled, Js, Raw, c_string, share};

/// Finds the modules that an `import` names. An `Err` means that an exception is pending.
pub trait Importer {
    fn resolve(&self, base: &str, specifier: &str) -> Result<String>;
    /// `attributes` is an object, or `undefined`.
    fn load(&self, url: &str, attributes: Js) -> Result<Loaded>;
}

pub enum Loaded {
    Code(Compiled),
    /// The default export of a module that has nothing else.
    Data(Js),
}

impl Raw {
    pub fn set_importer(&self, importer: Box<dyn Importer>) {
        let mut slot = self.importer.borrow_mut();
        let opaque = ptr::from_mut(&mut **slot.insert(Box::new(importer))).cast();
        // SAFETY: the box keeps its address until `drop` has removed the callbacks.
        unsafe { qjs::JS_SetModuleLoaderFunc2(self.runtime(), Some(resolve), Some(load), None, opaque) }
    }
}

unsafe extern "C" fn resolve(
    ctx: *mut JSContext,
    base: *const c_char,
    specifier: *const c_char,
    importer: *mut c_void,
) -> *mut c_char {
    // SAFETY: the engine passes C strings and the pointer from `set_importer`, and frees the result itself.
    unsafe {
        let (base, specifier) = (CStr::from_ptr(base).to_string_lossy(), CStr::from_ptr(specifier).to_string_lossy());
        let url = (*importer.cast::<Box<dyn Importer>>()).resolve(&base, &specifier);
        url.map_or(ptr::null_mut(), |url| qjs::js_strdup(ctx, c_string(&url).as_ptr()))
    }
}

unsafe extern "C" fn load(
    ctx: *mut JSContext,
    url: *const c_char,
    importer: *mut c_void,
    attributes: JSValue,
) -> *mut JSModuleDef {
    // SAFETY: as in `resolve`. The context owns its modules, so the pointer outlives the value.
    unsafe {
        let attributes = share(&Ctx::from_raw(NonNull::new_unchecked(ctx)), attributes);
        match (*importer.cast::<Box<dyn Importer>>()).load(&CStr::from_ptr(url).to_string_lossy(), attributes) {
            Ok(Loaded::Code(compiled)) if compiled.value.is_module() => {
                qjs::JS_VALUE_GET_PTR(compiled.value.as_raw()).cast()
            }
            Ok(Loaded::Data(value)) => {
                let module = qjs::JS_NewCModule(ctx, url, Some(export_data));
                if module.is_null() || qjs::JS_AddModuleExport(ctx, module, c"default".as_ptr()) < 0 {
                    return ptr::null_mut();
                }
                qjs::JS_SetModulePrivateValue(ctx, module, qjs::JS_DupValue(ctx, value.as_raw()));
                module
            }
            _ => ptr::null_mut(),
        }
    }
}

unsafe extern "C" fn export_data(ctx: *mut JSContext, module: *mut JSModuleDef) -> c_int {
    // SAFETY: the module is one from `load`. The export takes the new reference to its value.
    unsafe { qjs::JS_SetModuleExport(ctx, module, c"default".as_ptr(), qjs::JS_GetModulePrivateValue(ctx, module)) }
}
