//! What structured control flow means, as blocks and branches: the shape of each op with regions,
//! where its jumps lead, which cleanups they run, and how an exception unwinds. It builds through
//! an [`Emitter`], and knows neither LLVM nor the editor.

mod arrays;
mod cleanups;
mod control;
mod emitter;
mod handlers;
mod labels;
mod regions;
mod state;
mod switch;
mod unwinding;

pub use arrays::{Arrays, construct_array, destroy_array, destroy_elements};
pub use cleanups::Cleanups;
pub use control::{branches, condition, leave, repeat, scope, yield_values};
pub use emitter::{Emitter, FlowOf};
pub use handlers::{Handlers, caught_object, resume, try_catch};
pub use labels::{Labels, LabelsInConstants, labels_in_constants};
pub use regions::Regions;
pub use state::{Destination, Flow, Guard, Handler};
pub use switch::{Switches, case, switch};
pub use unwinding::{Unwinding, cleanup_scope};
