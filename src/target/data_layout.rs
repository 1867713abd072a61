//! LLVM's data layout string, and what it says of the size and alignment of LLVM's own types.

use std::collections::BTreeMap;

/// How much room a value takes, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The distance from one element of an array to the next.
    pub size: u64,
    /// A power of two.
    pub align: u64,
}

impl Layout {
    pub const EMPTY: Self = Self { size: 0, align: 1 };

    /// The room for a value of this many bits, padded to its alignment.
    pub fn padded(bits: u64, align: u64) -> Self {
        Self { size: bits.div_ceil(8).next_multiple_of(align), align }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pointer {
    bits: u32,
    align: u64,
    index_bits: u32,
}

/// Alignments in bytes, by width in bits.
type Alignments = BTreeMap<u64, u64>;

#[derive(Clone, Debug)]
pub struct DataLayout {
    text: String,
    big_endian: bool,
    /// That of address space 0, which most questions are about.
    pointer: Pointer,
    /// By address space.
    pointers: BTreeMap<u32, Pointer>,
    ints: Alignments,
    floats: Alignments,
    vectors: Alignments,
    aggregate_align: u64,
}

impl DataLayout {
    /// What the string leaves out takes LLVM's default.
    pub fn parse(text: &str) -> Result<Self, String> {
        let pointer = Pointer { bits: 64, align: 8, index_bits: 64 };
        let mut layout = Self {
            text: text.to_owned(),
            big_endian: false,
            pointer,
            pointers: [(0, pointer)].into(),
            ints: [(8, 1), (16, 2), (32, 4), (64, 4)].into(),
            floats: Alignments::new(),
            vectors: Alignments::new(),
            aggregate_align: 1,
        };
        for field in text.split('-').filter(|_| !text.is_empty()) {
            layout.apply(field).map_err(|why| {
                format!("malformed data layout: in the field `{}`, {why}", field.escape_debug())
            })?;
        }
        Ok(Self { pointer: layout.pointers[&0], ..layout })
    }

    fn apply(&mut self, field: &str) -> Result<(), String> {
        if let Some(spaces) = field.strip_prefix("ni:") {
            return spaces.split(':').try_for_each(|space| width(space).map(drop));
        }
        let (letter, rest) = field.split_at_checked(1).ok_or("expected a letter")?;
        let parts: Vec<&str> = rest.split(':').collect();
        match (letter, &parts[..]) {
            ("e" | "E", [""]) => self.big_endian = letter == "E",
            ("m", ["", "e" | "l" | "m" | "o" | "x" | "w" | "a"]) => {}
            ("m", _) => return Err("expected `m:` and one of e, l, m, o, x, w or a".into()),
            ("p", [space, bits, abi, optional @ ..]) if optional.len() <= 2 => {
                let space = space.trim_start_matches(['u', 'e']);
                let space = if space.is_empty() { 0 } else { number(space)? };
                let bits = width(bits)?;
                let align = alignments(abi, optional.first())?;
                let index_bits = optional.get(1).map_or(Ok(bits), |index| width(index))?;
                if index_bits > bits {
                    return Err("the index is wider than the pointer".into());
                }
                self.pointers.insert(space, Pointer { bits, align, index_bits });
            }
            ("p", _) => return Err("expected `p[space]:size:abi[:preferred[:index]]`".into()),
            ("i" | "f" | "v", [bits, abi, preferred @ ..]) if preferred.len() <= 1 => {
                let (bits, align) = (width(bits)?, alignments(abi, preferred.first())?);
                let table = match letter {
                    "i" if bits == 8 && align != 1 => return Err("i8 must be byte aligned".into()),
                    "i" => &mut self.ints,
                    "f" => &mut self.floats,
                    _ => &mut self.vectors,
                };
                table.insert(bits.into(), align);
            }
            ("i" | "f" | "v", _) => return Err(format!("expected `{letter}size:abi[:preferred]`")),
            ("a", ["" | "0", abi, preferred @ ..]) if preferred.len() <= 1 => {
                let abi = if *abi == "0" { "8" } else { abi };
                self.aggregate_align = alignments(abi, preferred.first())?;
            }
            ("a", _) => return Err("expected `a:abi[:preferred]`".into()),
            ("n", widths) => widths.iter().try_for_each(|bits| width(bits).map(drop))?,
            ("S", [bits]) => alignment(bits).map(drop)?,
            ("P" | "A" | "G", [space]) => number(space).map(drop)?,
            ("F", [spec]) => {
                let bits = spec.strip_prefix(['i', 'n']).ok_or("expected `Fi` or `Fn`")?;
                alignment(bits)?;
            }
            _ => return Err("LLVM has no such field".into()),
        }
        Ok(())
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn big_endian(&self) -> bool {
        self.big_endian
    }

    /// A space that the string does not mention is like space 0.
    fn pointer_spec(&self, space: u32) -> Pointer {
        if space == 0 { self.pointer } else { *self.pointers.get(&space).unwrap_or(&self.pointer) }
    }

    pub fn pointer_bits(&self, space: u32) -> u32 {
        self.pointer_spec(space).bits
    }

    pub fn index_bits(&self, space: u32) -> u32 {
        self.pointer_spec(space).index_bits
    }

    pub fn pointer(&self, space: u32) -> Layout {
        let Pointer { bits, align, .. } = self.pointer_spec(space);
        Layout::padded(bits.into(), align)
    }

    /// An integer is aligned as the next listed width, or as the widest.
    pub fn int(&self, bits: u64) -> Layout {
        let listed = self.ints.range(bits..).next().or(self.ints.last_key_value());
        Layout::padded(bits, listed.map_or(1, |(_, align)| *align))
    }

    pub fn float(&self, bits: u64) -> Layout {
        listed_or_natural(&self.floats, bits)
    }

    /// `bits` counts all the lanes.
    pub fn vector(&self, bits: u64) -> Layout {
        listed_or_natural(&self.vectors, bits)
    }

    /// The least alignment of a struct that is not packed.
    pub fn aggregate_align(&self) -> u64 {
        self.aggregate_align
    }

    /// What the two layouts store differently, if anything. Preferred alignments, mangling and the
    /// like move no data, and address spaces that only one of them lists are not compared.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let differs = |ours: &Alignments, theirs: &Alignments, of: fn(&Self, u64) -> Layout| {
            ours.keys()
                .chain(theirs.keys())
                .copied()
                .find(|bits| of(self, *bits) != of(other, *bits))
        };
        let pointers_differ = (self.pointers.iter())
            .any(|(space, ours)| other.pointers.get(space).is_some_and(|theirs| ours != theirs));
        if self.big_endian != other.big_endian {
            Some("byte order".into())
        } else if pointers_differ {
            Some("the size or alignment of pointers".into())
        } else if let Some(bits) = differs(&self.ints, &other.ints, Self::int) {
            Some(format!("the alignment of {bits}-bit integers"))
        } else if let Some(bits) = differs(&self.floats, &other.floats, Self::float) {
            Some(format!("the alignment of {bits}-bit floats"))
        } else if let Some(bits) = differs(&self.vectors, &other.vectors, Self::vector) {
            Some(format!("the alignment of {bits}-bit vectors"))
        } else {
            (self.aggregate_align != other.aggregate_align)
                .then(|| "the alignment of structs".into())
        }
    }
}

fn listed_or_natural(listed: &Alignments, bits: u64) -> Layout {
    let natural = bits.div_ceil(8).next_power_of_two();
    Layout::padded(bits, listed.get(&bits).copied().unwrap_or(natural))
}

fn number(text: &str) -> Result<u32, String> {
    let digits = text.bytes().all(|byte| byte.is_ascii_digit());
    let number = text.parse().ok().filter(|number| digits && *number < 1 << 24);
    number.ok_or_else(|| format!("`{}` is not a 24-bit number", text.escape_debug()))
}

fn width(text: &str) -> Result<u32, String> {
    Some(number(text)?).filter(|bits| *bits > 0).ok_or_else(|| "0 is not allowed".into())
}

/// Bits in, bytes out.
fn alignment(text: &str) -> Result<u64, String> {
    match number(text)? {
        bits @ 8..=0xffff if bits.is_power_of_two() => Ok(u64::from(bits / 8)),
        bits => Err(format!("the alignment {bits} is not a power of two from 8 to 32768 bits")),
    }
}

/// The ABI alignment, once the preferred one is checked against it.
fn alignments(abi: &str, preferred: Option<&&str>) -> Result<u64, String> {
    let abi = alignment(abi)?;
    match preferred.map(|text| alignment(text)).transpose()? {
        Some(preferred) if preferred < abi => {
            Err("the preferred alignment is below the ABI alignment".into())
        }
        _ => Ok(abi),
    }
}
