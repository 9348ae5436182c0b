//! Prices as people type them and spreadsheets save them: `21.5`, `$1,299.00`, `1.299,00 €`, `EUR 21,50`.

use crate::write::Amount;

const EXPECTED: &str = "expected a price above zero, such as 21.50";
/// The currencies of Amazon's stores.
const CODES: &str = "USD CAD MXN BRL GBP EUR SEK PLN TRY EGP SAR AED INR ZAR JPY AUD SGD";
/// Each sign, and the currency if it can mean only one.
const SIGNS: &[(&str, Option<&str>)] = &[
    ("$", None),
    ("US$", Some("USD")),
    ("C$", Some("CAD")),
    ("CA$", Some("CAD")),
    ("CDN$", Some("CAD")),
    ("MX$", Some("MXN")),
    ("R$", Some("BRL")),
    ("A$", Some("AUD")),
    ("AU$", Some("AUD")),
    ("S$", Some("SGD")),
    ("€", Some("EUR")),
    ("£", Some("GBP")),
    ("¥", Some("JPY")),
    ("￥", Some("JPY")),
    ("円", Some("JPY")),
    ("₹", Some("INR")),
    ("₺", Some("TRY")),
    ("TL", Some("TRY")),
    ("KR", Some("SEK")),
    ("ZŁ", Some("PLN")),
    ("R", Some("ZAR")),
];

pub(super) struct TypedPrice {
    pub(super) amount: Amount,
    pub(super) currency: Option<String>,
}

/// The code that a code or a sign stands for. `$` is any of several.
pub(super) fn currency(text: &str) -> Result<Option<&'static str>, &'static str> {
    let text = text.to_uppercase();
    let codes = CODES.split(' ').map(|code| (code, Some(code)));
    let found = codes.chain(SIGNS.iter().copied()).find(|(name, _)| *name == text);
    found.map(|(_, code)| code).ok_or("expected the currency of one of Amazon's stores, such as USD")
}

/// `stated` is the currency that the row gives beside it.
pub(super) fn read(text: &str, stated: Option<&'static str>) -> Result<TypedPrice, String> {
    let start = text.find(|c: char| c.is_ascii_digit() || c == '.' || c == ',').ok_or(EXPECTED)?;
    let end = text.rfind(|c: char| c.is_ascii_digit()).ok_or(EXPECTED)? + 1;
    let mut code = stated;
    for sign in [text[..start].trim(), text[end..].trim()].into_iter().filter(|sign| !sign.is_empty()) {
        match (currency(sign).map_err(|_| EXPECTED)?, code) {
            (Some(own), Some(other)) if own != other => {
                return Err(format!("it is in both {other} and {own}"));
            }
            (own, other) => code = own.or(other),
        }
    }
    let amount = decimal(&text[start..end], code == Some("JPY"))?.parse().map_err(|_| EXPECTED)?;
    Ok(TypedPrice { amount, currency: code.map(str::to_owned) })
}

/// With a point, and no separator of thousands. Yen have no decimals, so `1,980` is not in doubt.
fn decimal(number: &str, is_yen: bool) -> Result<String, &'static str> {
    let (whole, decimals) = match number.rfind(['.', ',']).map(|at| number.split_at(at)) {
        None => (number, ""),
        Some((whole, rest)) => {
            let (mark, decimals) = rest.split_at(1);
            if !is_digits(decimals) {
                return Err(EXPECTED);
            }
            let may_be_thousands =
                decimals.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
            match may_be_thousands {
                _ if whole.contains(mark) => (number, ""),
                true if is_yen => (number, ""),
                true => {
                    return Err("its last three digits could be thousands or decimals; give it two decimals");
                }
                false => (whole, decimals),
            }
        }
    };
    let whole = ungrouped(whole).ok_or(EXPECTED)?;
    if decimals.len() <= 2 {
        return Ok(if decimals.is_empty() { whole } else { format!("{whole}.{decimals}") });
    }
    // A database pads with zeros, and a formula leaves 21.500000000000004.
    let exact: f64 = format!("{whole}.{decimals}").parse().map_err(|_| EXPECTED)?;
    let is_in_cents = (exact * 100.0 - (exact * 100.0).round()).abs() < 1e-6;
    is_in_cents.then(|| format!("{exact:.2}")).ok_or("it has over two decimals; round it as it was sent")
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// In India all groups but the last have two digits.
fn ungrouped(whole: &str) -> Option<String> {
    let groups: Vec<_> = whole.split(|c: char| ".,'’".contains(c) || c.is_whitespace()).collect();
    let is_grouped = match groups[..] {
        [""] => return Some("0".to_owned()),
        [first, ref middle @ .., last] => {
            (1..=3).contains(&first.len())
                && middle.iter().all(|it| matches!(it.len(), 2 | 3))
                && last.len() == 3
        }
        _ => true,
    };
    Some(groups.concat()).filter(|digits| is_grouped && is_digits(digits))
}
