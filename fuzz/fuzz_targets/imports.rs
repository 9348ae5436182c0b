//! Every kind of import, as text. The first byte picks the kind and the options.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let [choice, file @ ..] = input {
        trueshelf_fuzz::tables::import(*choice, file);
    }
});
