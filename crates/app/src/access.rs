//! Who may do what.

use serde::Deserialize;
use trueshelf_core::Scope;

use crate::Error;

/// What a token may do.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Deserialize,
    schemars::JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    /// Everything.
    Admin,
    /// Daily work, and nothing that erases.
    Operator,
    /// Look, and change nothing.
    Read,
    /// Send events and write checks, and nothing else.
    Push,
}

/// What an operation needs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Access {
    Push,
    Read,
    Operate,
    Administer,
}

/// What an operation is about, which decides what becomes of it when its caller has a scope.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Concerns {
    /// Sellers or warehouses. It runs on a store and settings in which only the caller's exist.
    Scope,
    /// The whole installation. A caller with a scope is refused.
    Installation,
}

impl Role {
    pub fn allows(self, access: Access) -> bool {
        match self {
            Self::Admin => true,
            Self::Operator => access != Access::Administer,
            Self::Read => access == Access::Read,
            Self::Push => access == Access::Push,
        }
    }
}

/// Whoever asks for an operation.
#[derive(Debug, Clone)]
pub struct Caller {
    /// Recorded as the `actor` of what it does.
    pub name: String,
    pub role: Role,
    pub scope: Scope,
}

/// The caller's role doesn't allow what it asked for.
#[derive(Debug, thiserror::Error)]
#[error("a token with the role `{role}` can't do this")]
pub struct Forbidden {
    pub role: Role,
    pub needed: Access,
}

impl Caller {
    /// Someone who runs a command. They can open the database themselves, so no role could hold them back.
    pub fn local(name: String) -> Self {
        Self { name, role: Role::Admin, scope: Scope::EVERYTHING }
    }

    pub fn require(&self, needed: Access) -> Result<(), Forbidden> {
        if self.role.allows(needed) { Ok(()) } else { Err(Forbidden { role: self.role, needed }) }
    }

    pub fn require_scope_for(&self, concerns: Concerns) -> Result<(), Error> {
        match concerns {
            Concerns::Installation if !self.scope.is_everything() => Err(Error::WholeInstallation),
            Concerns::Installation | Concerns::Scope => Ok(()),
        }
    }
}
