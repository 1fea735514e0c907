//! libyaml's parser, one event at a time.
//!
//! serde_yaml wraps the same parser, but loads a whole document before it can be stopped and keeps
//! the events to itself. The ports with a safe interface panic on some input, or refuse flow lists
//! that Prow accepts.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice;

use libyaml_rs as sys;

pub(super) enum Event {
    Scalar { anchor: Option<String>, text: String, is_plain: bool },
    Alias { anchor: String },
    CollectionStart { anchor: Option<String> },
    ListEnd,
    MapEnd,
    DocumentBoundary,
    End,
}

pub(super) struct SyntaxError {
    pub problem: String,
    pub line: usize,
    /// Counted from 0, in characters.
    pub column: usize,
    /// What was being read, and the line on which it began.
    pub context: Option<(String, usize)>,
}

pub(super) struct Parser<'a> {
    /// From `Box::into_raw`: the parser points at itself, so it must not move.
    raw: *mut sys::yaml_parser_t,
    input: PhantomData<&'a str>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        let raw = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: `raw` is allocated for a parser, and `text` outlives it.
        unsafe {
            assert!(sys::yaml_parser_initialize(raw).ok, "out of memory");
            sys::yaml_parser_set_encoding(raw, sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(raw, text.as_ptr(), text.len() as u64);
        }
        Self { raw, input: PhantomData }
    }

    /// The next event and its line.
    pub fn next_event(&mut self) -> Result<(Event, usize), SyntaxError> {
        let mut event = MaybeUninit::<sys::yaml_event_t>::uninit();
        let event = event.as_mut_ptr();
        // SAFETY: the parser is initialised. On success so is the event, which is copied before
        // it is deleted. On failure the parser's messages are static strings or null.
        unsafe {
            if sys::yaml_parser_parse(self.raw, event).fail {
                let parser = &*self.raw;
                let context = owned(parser.context.cast());
                return Err(SyntaxError {
                    problem: owned(parser.problem.cast()).unwrap_or_default(),
                    line: line_of(parser.problem_mark),
                    column: parser.problem_mark.column as usize,
                    context: context.map(|context| (context, line_of(parser.context_mark))),
                });
            }
            let copied = (copy(&*event), line_of((*event).start_mark));
            sys::yaml_event_delete(event);
            Ok(copied)
        }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` boxed and initialised the parser, and nothing else frees it.
        unsafe {
            sys::yaml_parser_delete(self.raw);
            drop(Box::from_raw(self.raw.cast::<MaybeUninit<sys::yaml_parser_t>>()));
        }
    }
}

/// # Safety
/// `event` must come from the parser and not yet be deleted.
unsafe fn copy(event: &sys::yaml_event_t) -> Event {
    // SAFETY: the event's type says which member of the union is set.
    unsafe {
        match event.type_ {
            sys::YAML_SCALAR_EVENT => {
                let scalar = event.data.scalar;
                let bytes = slice::from_raw_parts(scalar.value, scalar.length as usize);
                Event::Scalar {
                    anchor: owned(scalar.anchor),
                    text: String::from_utf8_lossy(bytes).into_owned(),
                    is_plain: scalar.style == sys::YAML_PLAIN_SCALAR_STYLE
                        && owned(scalar.tag).as_deref() != Some("tag:yaml.org,2002:str"),
                }
            }
            sys::YAML_ALIAS_EVENT => {
                Event::Alias { anchor: owned(event.data.alias.anchor).unwrap_or_default() }
            }
            sys::YAML_SEQUENCE_START_EVENT => {
                Event::CollectionStart { anchor: owned(event.data.sequence_start.anchor) }
            }
            sys::YAML_MAPPING_START_EVENT => {
                Event::CollectionStart { anchor: owned(event.data.mapping_start.anchor) }
            }
            sys::YAML_SEQUENCE_END_EVENT => Event::ListEnd,
            sys::YAML_MAPPING_END_EVENT => Event::MapEnd,
            sys::YAML_STREAM_END_EVENT | sys::YAML_NO_EVENT => Event::End,
            _ => Event::DocumentBoundary,
        }
    }
}

/// # Safety
/// `text` must be null, or a string that ends with a zero byte.
unsafe fn owned(text: *const u8) -> Option<String> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) }.to_string_lossy().into_owned())
}

fn line_of(mark: sys::yaml_mark_t) -> usize {
    mark.line as usize + 1
}
