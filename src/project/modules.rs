//! Files of CIR as one program. Each stays a module of its own, and one more holds their records.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::import::records_module;
use crate::ir::{Context, Copier, Module, RecordId, RecordKind, SourceText, Type, TypeId};
use crate::query::{
    Candidate, Collected, Definition, FileDiagnostics, Merged, Request, Resolver, collect,
    each_file, hash, representatives, require_one_target, warn_of_rivals,
};
use crate::support::diag::{Diagnostic, Diagnostics, Span};
use crate::target::{Target, TargetOptions};
use crate::text::read::ParseOptions;
use crate::verify::{Verified, verify, verify_for};

pub struct Modules {
    modules: Vec<Verified>,
    /// The records of them all, and by module where each of its own is there. One module needs none.
    merged: Option<(Verified, Vec<Vec<RecordId>>)>,
    pub warnings: FileDiagnostics,
}

/// What tells a record from others of its shape.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity<'m> {
    Named(&'m str, bool),
    /// Front ends number the records that have no tag afresh in each file. This is the way to one from
    /// the first named record that holds it.
    Within(u64),
    /// No named record holds it. These are its file and its id.
    Alone(usize, RecordId),
    Nameless(RecordKind),
}

impl Modules {
    pub fn read(
        files: &[(&str, &str)],
        texts: Vec<SourceText>,
        options: &TargetOptions,
        parsing: &ParseOptions,
    ) -> Result<Self, FileDiagnostics> {
        let modules = each_file(texts.into_par_iter().map(|text| {
            let verified = verify(Module::parse_with(text, parsing), options)?;
            verified.require_one_target().map(|()| verified)
        }))?;
        let own = modules
            .iter()
            .enumerate()
            .flat_map(|(file, it)| it.warnings().iter().map(move |it| (file, it.clone())));
        let mut warnings: Vec<_> = own.collect();
        if modules.len() == 1 {
            return Ok(Self { modules, merged: None, warnings: FileDiagnostics::sorted(warnings) });
        }
        let stated = |it: &Verified| it.module.attributes().map_or(Span::default(), |it| it.1);
        let targets = modules.iter().zip(files).map(|(it, file)| (file.0, &it.target, stated(it)));
        let target = require_one_target(targets, options)?;
        let mut merger = Merger::new(&modules);
        let merged = Some((merger.merge(target)?, merger.ids));
        let rivals = merger.rivals.into_iter().map(|both| {
            let [first, other] = both.map(|(file, own, id)| Definition {
                id,
                file: (file, files[file].0),
                span: modules[file].module.context[own].span,
            });
            let (file, own, _) = both[0];
            (
                name_of(&modules[file].module.context, own).unwrap_or_default().to_owned(),
                first,
                other,
            )
        });
        let rivals: Vec<_> = rivals.collect();
        let mut all = Self { modules, merged, warnings: FileDiagnostics::default() };
        warnings.extend(warn_of_rivals(&rivals, || all.resolver()));
        all.warnings = FileDiagnostics::sorted(warnings);
        Ok(all)
    }

    pub fn records(&self) -> &Verified {
        self.merged.as_ref().map_or_else(|| &self.modules[0], |(merged, _)| merged)
    }

    pub fn resolver(&self) -> Resolver<'_> {
        let mut resolver = Resolver::new(self.records());
        if let Some((_, ids)) = &self.merged {
            let own: Vec<_> = self.modules.par_iter().map(Resolver::new).collect();
            own.into_iter().zip(ids).for_each(|(own, ids)| resolver.absorb(own, ids));
        }
        resolver
    }

    /// What `request` needs of the accesses of each file.
    pub fn collect(&self, resolver: &Resolver, request: &Request) -> Vec<Collected> {
        let Some((_, ids)) = &self.merged else {
            return vec![collect(&self.modules[0], resolver, request, None)];
        };
        let each = self.modules.par_iter().zip(ids);
        each.map(|(own, ids)| {
            collect(own, &Resolver::new(own), request, Some(Merged { resolver, ids }))
        })
        .collect()
    }
}

fn name_of(context: &Context, id: RecordId) -> Option<&str> {
    context[id].name.map(|name| &context[name])
}

/// A record's file, its id there, and its id among the merged records.
type Copied = (usize, RecordId, RecordId);

struct Merger<'m> {
    modules: &'m [Verified],
    /// Every record of every module.
    candidates: Vec<Candidate<Identity<'m>>>,
    /// By candidate.
    owners: Vec<(usize, RecordId)>,
    ids: Vec<Vec<RecordId>>,
    /// Pairs of different records that have one name.
    rivals: Vec<[Copied; 2]>,
}

impl<'m> Merger<'m> {
    fn new(modules: &'m [Verified]) -> Self {
        let each: Vec<_> =
            modules.par_iter().enumerate().map(|(file, it)| candidates(file, it)).collect();
        let (mut all, mut owners) = (Vec::new(), Vec::new());
        for (file, own) in each.into_iter().enumerate() {
            let start = all.len();
            owners.extend((0..own.len()).map(|index| (file, RecordId::from_index(index))));
            all.extend(
                own.into_iter().map(|it| Candidate {
                    held: it.held.iter().map(|it| start + it).collect(),
                    ..it
                }),
            );
        }
        Self {
            modules,
            candidates: all,
            owners,
            ids: vec![Vec::new(); modules.len()],
            rivals: Vec::new(),
        }
    }

    fn merge(&mut self, target: Target) -> Result<Verified, FileDiagnostics> {
        let first = representatives(&self.candidates);
        let mut module = Module::default();
        let (mut merged, mut by_name) = (FxHashMap::default(), FxHashMap::default());
        let mut clashes = FxHashMap::default();
        for index in (0..first.len()).filter(|index| first[*index] == *index) {
            let (file, own) = self.owners[index];
            let from = &self.modules[file].module.context;
            let Some(name) = name_of(from, own) else { continue };
            let (kind, context) = (from[own].kind, &mut module.context);
            let mut unique = context.intern_name(name);
            while context.types.find_record(unique, kind).is_some() {
                let count: &mut usize = clashes.entry(name).or_default();
                *count += 1;
                unique = context.intern_name(&format!("{name}.{count}"));
            }
            let id = context.types.declare_record(unique, kind, Span::default());
            merged.insert(index, id);
            if let (identity @ Identity::Named(..), Some(_)) =
                (&self.candidates[index].name, &from[own].body)
            {
                let earlier = *by_name.entry(identity).or_insert((file, own, id));
                self.rivals.extend((earlier.2 != id).then_some([earlier, (file, own, id)]));
            }
        }

        let (mut aligns, mut start) = (Vec::new(), 0);
        for (file, Verified { module: from, layouts, .. }) in self.modules.iter().enumerate() {
            let in_file = |error: Diagnostic| FileDiagnostics::of(Some(file), error);
            let mut copier = Copier::new(&from.context);
            for (own, record) in from.context.types.records() {
                if let Some(id) = merged.get(&first[start + own.index()]) {
                    copier.assume(record.ty, module.context[*id].ty);
                }
            }
            for (own, record) in from.context.types.records() {
                let copy = copier.ty(&mut module, record.ty).map_err(in_file)?;
                let id = module.context.types.as_record(copy).expect("the copy of a record is one");
                self.ids[file].push(id);
                if let Some(body) =
                    record.body.as_ref().filter(|_| merged.contains_key(&(start + own.index())))
                {
                    module.context.types[id].body =
                        Some(copier.body(&mut module, body).map_err(in_file)?);
                    let layout = layouts.record(own).filter(|it| it.source_align != it.align);
                    aligns.extend(layout.map(|it| (id, it.source_align)));
                }
            }
            start += self.ids[file].len();
        }
        let module = records_module(module.context, &target, &aligns, Vec::new());
        verify_for(module, Ok(target)).map_err(|errors: Diagnostics| errors.into())
    }
}

/// One for each record of a module, with those that it holds by their ids.
fn candidates(file: usize, verified: &Verified) -> Vec<Candidate<Identity<'_>>> {
    let context = &verified.module.context;
    let types = &context.types;
    let is_untagged =
        |id| name_of(context, id).is_some_and(|it| it.split('.').next() == Some("anon"));
    let held = |id: RecordId| {
        let members = context[id].body.iter().flat_map(|body| &body.members).enumerate();
        members.filter_map(|(index, it)| Some((index, types.as_record(types.innermost(it.ty))?)))
    };
    let identity = |(id, _)| match name_of(context, id) {
        None => Identity::Nameless(context[id].kind),
        Some(_) if is_untagged(id) => Identity::Alone(file, id),
        Some(name) => Identity::Named(name, context[id].kind == RecordKind::Union),
    };
    let mut identities: Vec<_> = types.records().map(identity).collect();
    for outer in verified.layouts.inner_first().iter().rev().filter_map(|ty| types.as_record(*ty)) {
        for (index, inner) in held(outer) {
            if let (Identity::Alone(..), holder @ (Identity::Named(..) | Identity::Within(_))) =
                (&identities[inner.index()], &identities[outer.index()])
            {
                identities[inner.index()] = Identity::Within(hash((holder, index)));
            }
        }
    }

    // A type's parts come before it, and a record counts only by its name.
    let mut shapes: Vec<u64> = Vec::with_capacity(types.len());
    for (ty, form) in types.iter() {
        let own = match form {
            Type::Record(id) => hash(name_of(context, *id).filter(|_| !is_untagged(*id))),
            Type::Pointer { .. }
            | Type::Function(_)
            | Type::DataMember { .. }
            | Type::Method { .. } => hash(std::mem::discriminant(form)),
            Type::Array { length, .. } | Type::Vector { length, .. } => {
                hash((std::mem::discriminant(form), length))
            }
            Type::Bitfield { fields, .. } => {
                hash(fields.iter().map(|it| (it.width, it.named)).collect::<Vec<_>>())
            }
            Type::Complex(_) => hash("complex"),
            Type::Unknown(text) => hash(&context[*text]),
            scalar => hash(scalar),
        };
        let parts =
            if types.as_record(ty).is_some() { Default::default() } else { types.parts(ty) };
        shapes.push(parts.iter().fold(own, |all, part| hash((all, shapes[part.index()]))));
    }
    let shape = |ty: TypeId| shapes[ty.index()];
    let each = types.records().zip(identities).map(|((id, record), name)| Candidate {
        name,
        shape: record.body.as_ref().map(|body| {
            let members: Vec<_> = body.members.iter().map(|it| shape(it.ty)).collect();
            hash((
                members,
                body.packed,
                body.union_padding.map(shape),
                record.kind == RecordKind::Union,
            ))
        }),
        size: None,
        held: held(id).map(|(_, inner)| inner.index()).collect(),
    });
    each.collect()
}
