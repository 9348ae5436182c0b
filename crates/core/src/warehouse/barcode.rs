//! Barcodes. A bad one is reported, and is never rewritten or allowed to keep a SKU from its bin.

use crate::quoted;
use crate::sheet::is_rounded_number;

const GTIN_LENGTHS: [usize; 4] = [8, 12, 13, 14];
const LONGEST_INDEXED: usize = 256;

/// What is equal for all spellings of one item's code: a GTIN padded to 14 digits, or else the text
/// itself. None for what no scanner gives.
pub fn barcode_key(barcode: &str) -> Option<String> {
    let code = barcode.trim();
    if is_gtin(code) {
        return Some(format!("{code:0>14}"));
    }
    ((1..=LONGEST_INDEXED).contains(&code.len()) && !code.contains('\0')).then(|| code.to_owned())
}

/// What is wrong with a barcode, if anything. A code that isn't all digits is taken for an internal one.
pub fn barcode_problem(barcode: &str) -> Option<String> {
    let code = barcode.trim();
    let problem = if code.is_empty() {
        return Some("it has no barcode".to_owned());
    } else if barcode_key(code).is_none() {
        "can't be scanned".to_owned()
    } else if is_rounded_number(code) {
        "was rounded by a spreadsheet, and its digits are lost".to_owned()
    } else if is_gtin(code) || !is_digits(code) {
        return None;
    } else if let Some(full) = expand_upc_e(code).filter(|full| is_gtin(full)) {
        format!("is no EAN-8, but may be the short form of {full}")
    } else if GTIN_LENGTHS.contains(&code.len()) {
        "has a wrong check digit".to_owned()
    } else if is_gtin(&format!("0{code}")) {
        format!("may have lost a zero: 0{code} is valid")
    } else {
        return None;
    };
    Some(format!("the barcode {} {problem}", quoted(code)))
}

fn is_digits(code: &str) -> bool {
    code.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_gtin(code: &str) -> bool {
    let weighed = code.bytes().rev().zip([1, 3].into_iter().cycle());
    GTIN_LENGTHS.contains(&code.len())
        && is_digits(code)
        && weighed.map(|(digit, weight)| u32::from(digit - b'0') * weight).sum::<u32>().is_multiple_of(10)
}

/// The 12-digit code that eight digits would stand for as a UPC-E.
fn expand_upc_e(code: &str) -> Option<String> {
    let [system @ (b'0' | b'1'), a, b, c, d, e, f, check] = *code.as_bytes() else { return None };
    let o = b'0';
    let middle = match f {
        b'0'..=b'2' => [a, b, f, o, o, o, o, c, d, e],
        b'3' => [a, b, c, o, o, o, o, o, d, e],
        b'4' => [a, b, c, d, o, o, o, o, o, e],
        _ => [a, b, c, d, e, o, o, o, o, f],
    };
    Some([system].into_iter().chain(middle).chain([check]).map(char::from).collect())
}
