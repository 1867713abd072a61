//! Questions about a verified module: where members lie, and what each access touches.

mod names;
