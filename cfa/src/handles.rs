//! The indices by which instructions refer to the parts of a program.

use crate::define_id;

define_id!(
    /// A function of a [`Program`](crate::Program).
    pub FunctionId
);
define_id!(
    /// A static object of a [`Program`](crate::Program).
    pub GlobalId
);
define_id!(
    /// A block of a [`Body`](crate::Body).
    pub BlockId
);
define_id!(
    /// A register of a [`Body`](crate::Body).
    pub RegisterId
);
define_id!(
    /// A local object of a [`Body`](crate::Body).
    pub SlotId
);
