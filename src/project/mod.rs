//! The files of one program, read together for the reports on records and accesses.

mod modules;

use std::borrow::Borrow;
use std::fmt::{self, Debug, Formatter};

use rayon::prelude::*;

use self::modules::Modules;
use crate::import::{self, Program};
use crate::ir::SourceText;
use crate::query::layout::{LayoutOptions, RecordInfo, layout_with, records_with};
use crate::query::{
    AccessOptions, Accesses, Collected, FileDiagnostics, Form, Request, Resolver, Summary,
    file_heading,
};
use crate::support::diag::{Code, Diagnostic, Diagnostics, Span, is_llvm_ir};
use crate::support::text::Text;
use crate::target::TargetOptions;
use crate::text::read::ParseOptions;
use crate::verify::Verified;

/// Files of LLVM IR with debug info, or files of CIR, whose records each appear once. It borrows
/// their names and texts.
///
/// ```
/// let file = |name: &str, index: usize| format!(r#"
///     !s32i = !cir.int<s, 32>
///     !Point = !cir.struct<"Point", !s32i, !s32i, !s32i>
///     cir.func @get_{name}(%p: !cir.ptr<!Point>) -> !s32i {{
///       %0 = cir.get_member %p[{index}] {{name = "{name}"}} : !cir.ptr<!Point> -> !cir.ptr<!s32i>
///       %1 = cir.load %0 : !cir.ptr<!s32i>, !s32i
///       cir.return %1 : !s32i
///     }}"#);
/// let (a, b) = (file("x", 0), file("y", 1));
/// let project = circlet::Project::read([("a.cir", &a), ("b.cir", &b)], &Default::default())?;
/// assert_eq!(project.records().len(), 1);
///
/// let summary = project.summary(&Default::default())?;
/// let members = summary.records[0].members.iter();
/// let unread: Vec<_> = members.filter(|it| it.never_read).map(|it| &it.name).collect();
/// assert_eq!(unread, ["#2"]);
/// # Ok::<(), circlet::FileDiagnostics>(())
/// ```
pub struct Project<'s> {
    files: Vec<(&'s str, &'s str)>,
    contents: Contents<'s>,
}

enum Contents<'s> {
    Ir(Box<Program<'s>>),
    Cir(Box<Modules>),
}

impl<'s> Project<'s> {
    /// Reads files in parallel. Each is a name, for the reports, and a text. They must all be LLVM IR
    /// or all CIR, and for one target.
    pub fn read<T>(
        files: impl IntoIterator<Item = (&'s str, &'s T)>,
        options: &TargetOptions,
    ) -> Result<Self, FileDiagnostics>
    where
        T: Borrow<str> + ?Sized + 's,
        &'s T: Into<SourceText>,
    {
        Self::read_with(files, options, &ParseOptions::default())
    }

    /// As [`Project::read`], with options for the files that are CIR.
    pub fn read_with<T>(
        files: impl IntoIterator<Item = (&'s str, &'s T)>,
        options: &TargetOptions,
        parsing: &ParseOptions,
    ) -> Result<Self, FileDiagnostics>
    where
        T: Borrow<str> + ?Sized + 's,
        &'s T: Into<SourceText>,
    {
        let given: Vec<_> = files.into_iter().collect();
        let files = borrowed(&given);
        let is_ir: Vec<_> = files.par_iter().map(|(_, text)| is_llvm_ir(text)).collect();
        let Some(ir) = is_ir.iter().position(|it| *it) else {
            let texts = given.into_iter().map(|(_, text)| text.into()).collect();
            let contents = Contents::Cir(Box::new(Modules::read(&files, texts, options, parsing)?));
            return Ok(Self { files, contents });
        };
        if let Some(other) = is_ir.iter().position(|it| !it) {
            let message = format!("expected LLVM IR, since {} is that", files[ir].0);
            let error = Diagnostic::new(Code::WrongFormat, Span::default(), message);
            return Err(FileDiagnostics::of(
                Some(other),
                error.note("one run reads either LLVM IR or CIR"),
            ));
        }
        Self::of_ir(&given, files, options)
    }

    /// As [`Project::read`], for files that must be LLVM IR.
    pub fn import<T>(
        files: impl IntoIterator<Item = (&'s str, &'s T)>,
        options: &TargetOptions,
    ) -> Result<Self, FileDiagnostics>
    where
        T: Borrow<str> + ?Sized + 's,
        &'s T: Into<SourceText>,
    {
        let given: Vec<_> = files.into_iter().collect();
        Self::of_ir(&given, borrowed(&given), options)
    }

    /// `files` are those that were `given`, as plain text.
    fn of_ir<T: ?Sized>(
        given: &[(&'s str, &'s T)],
        files: Vec<(&'s str, &'s str)>,
        options: &TargetOptions,
    ) -> Result<Self, FileDiagnostics>
    where
        &'s T: Into<SourceText>,
    {
        let shared = if let [(_, only)] = *given { Some(only.into()) } else { None };
        let contents = Contents::Ir(Box::new(Program::read(&files, shared, options)?));
        Ok(Self { files, contents })
    }

    /// What was accepted with a reservation, such as two layouts for one name.
    pub fn warnings(&self) -> &FileDiagnostics {
        match &self.contents {
            Contents::Ir(program) => &program.warnings,
            Contents::Cir(modules) => &modules.warnings,
        }
    }

    fn verified(&self) -> &Verified {
        match &self.contents {
            Contents::Ir(program) => &program.verified,
            Contents::Cir(modules) => modules.records(),
        }
    }

    /// Finds the members at an offset, with the names that any file gives them.
    pub fn resolver(&self) -> Resolver<'_> {
        match &self.contents {
            Contents::Ir(program) => Resolver::new(&program.verified),
            Contents::Cir(modules) => modules.resolver(),
        }
    }

    /// The layout of every record that has one.
    pub fn records(&self) -> Vec<RecordInfo> {
        records_with(self.verified(), self.resolver())
    }

    /// The report that `circlet layout` prints. It fails only if no record has the name asked for.
    pub fn layout(&self, options: &LayoutOptions) -> Result<Text, Diagnostics> {
        layout_with(self.verified(), self.resolver(), options)
    }

    /// The records of LLVM IR as CIR text, as `circlet import` prints them. `None` for files of CIR.
    pub fn to_cir(&self) -> Option<Text> {
        match &self.contents {
            Contents::Ir(program) => Some(import::print(&program.verified)),
            Contents::Cir(_) => None,
        }
    }

    /// The source member behind each read and write, file by file. It fails if nothing has a name
    /// that `options` gives, or if a function of LLVM IR is malformed.
    pub fn accesses(&self, options: &AccessOptions) -> Result<Accesses, FileDiagnostics> {
        self.collect(options, Form::List, |_, _, it| Accesses { accesses: it.accesses })
    }

    /// The report that `circlet accesses` prints. It is the text that [`Project::accesses`] displays
    /// as, but the whole list is never held, so it takes far less memory.
    pub fn access_report(&self, options: &AccessOptions) -> Result<Text, FileDiagnostics> {
        self.collect(options, Form::Tables, |_, _, it| Text::join(it.tables))
    }

    /// How often each member is read and written in all the files. It fails as
    /// [`Project::accesses`] does.
    pub fn summary(&self, options: &AccessOptions) -> Result<Summary, FileDiagnostics> {
        self.collect(options, Form::Summary, Summary::new)
    }

    fn collect<R>(
        &self,
        options: &AccessOptions,
        form: Form,
        report: impl FnOnce(&Resolver, &Request, Collected) -> R,
    ) -> Result<R, FileDiagnostics> {
        let (resolver, about_all) = (self.resolver(), |error| FileDiagnostics::of(None, error));
        let request = Request::new(&resolver, options, form).map_err(about_all)?;
        let mut collected = match &self.contents {
            Contents::Ir(program) => import::collect(program, &resolver, &request)?,
            Contents::Cir(modules) => modules.collect(&resolver, &request),
        };
        for (own, (name, _)) in
            collected.iter_mut().zip(&self.files).filter(|_| self.files.len() > 1)
        {
            own.accesses.iter_mut().for_each(|access| access.file = Some((*name).to_owned()));
            if !own.tables.is_empty() {
                own.tables.insert(0, file_heading(name).into());
            }
        }
        let collected = collected.into_iter().collect();
        request.require_function(&collected).map_err(about_all)?;
        Ok(report(&resolver, &request, collected))
    }
}

fn borrowed<'s, T: Borrow<str> + ?Sized>(files: &[(&'s str, &'s T)]) -> Vec<(&'s str, &'s str)> {
    files.iter().map(|(name, text)| (*name, (*text).borrow())).collect()
}

impl Debug for Project<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Project").field("files", &self.files.len()).finish_non_exhaustive()
    }
}
