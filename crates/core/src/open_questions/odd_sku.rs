use strum::VariantArray;

use crate::Sku;

/// A kind of SKU that has been reported to go wrong in a URL.
#[derive(Debug, Clone, Copy, PartialEq, VariantArray)]
pub enum OddSku {
    Slash,
    Percent,
    Plus,
    Dots,
}

impl OddSku {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn fits(self, sku: &Sku) -> bool {
        match self.character() {
            Some(character) => sku.as_str().contains(character),
            None => matches!(sku.as_str(), "." | ".."),
        }
    }

    /// One that no seller has. Amazon's 404 repeats the SKU as Amazon decoded it.
    pub fn made_up(self) -> Option<Sku> {
        // Digits follow the character, so that a `%` which is decoded twice gives another SKU.
        format!("TRUESHELF-DOCTOR{}41", self.character()?).parse().ok()
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Slash => "SKU with /",
            Self::Percent => "SKU with %",
            Self::Plus => "SKU with +",
            Self::Dots => "SKU of dots",
        }
    }

    fn character(self) -> Option<char> {
        match self {
            Self::Slash => Some('/'),
            Self::Percent => Some('%'),
            Self::Plus => Some('+'),
            Self::Dots => None,
        }
    }
}
