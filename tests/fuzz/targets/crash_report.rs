#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| playtestr::fuzzing::crash_report(bytes));
