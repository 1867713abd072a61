//! Writes results so that a file holds either all of its old content or all of the new.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use circlet::Text;
use same_file::Handle;
use tempfile::NamedTempFile;

use super::input::is_stdio;

/// From now on a write past the system's limit on a file's size fails, and does not end the process.
pub fn outlive_size_limit() {
    #[cfg(unix)]
    {
        let ignored = std::sync::Arc::new(false.into());
        _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, ignored);
    }
}

/// Writes `texts` to `path`, where `-` is stdout. A reader that has gone away is no error.
pub fn write(path: &Path, texts: &[Text]) -> io::Result<()> {
    let written = if is_stdio(path) || path == Path::new("/dev/stdout") {
        write_all(io::stdout().lock(), texts)
    } else {
        write_file(path, texts)
    };
    written.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Fails now if a new file cannot be made at `path`, rather than after long work.
pub fn require_place(path: &Path) -> io::Result<()> {
    if is_stdio(path) || path.exists() && !path.is_dir() {
        return Ok(());
    }
    if path.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    let folder = follow_links(path)?.with_file_name(".");
    tempfile::tempfile_in(folder).map(drop)
}

/// Replaces the content of a file that has been read, even one that was named by its descriptor.
pub fn replace(path: &Path, texts: &[Text]) -> io::Result<()> {
    if !path.is_file() {
        return Err(io::Error::other("only a regular file can be rewritten"));
    }
    write_file(&fs::canonicalize(path)?, texts)
}

/// Whether `output` is a regular file that one of `inputs` names too, by whatever path.
pub fn is_among(output: &Path, inputs: &[PathBuf]) -> bool {
    // Opening a pipe could wait for ever, and a terminal may well be both read and written.
    let regular = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
    let input = |path: &PathBuf| if is_stdio(path) { Handle::stdin().ok() } else { regular(path) };
    !is_stdio(output)
        && regular(output)
            .is_some_and(|output| inputs.iter().filter_map(input).any(|it| it == output))
}

fn write_all(out: impl Write, texts: &[Text]) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(256 << 10, out);
    texts.iter().try_for_each(|text| text.write_to(&mut out))?;
    out.flush()
}

fn write_file(path: &Path, texts: &[Text]) -> io::Result<()> {
    let target = follow_links(path)?;
    let old = match File::options().append(true).open(&target) {
        Ok(file) => {
            let metadata = file.metadata()?;
            // A device, a pipe or an open descriptor is no name in a folder that could be replaced.
            if !metadata.is_file() || names_descriptor(&target) {
                return write_all(file, texts);
            }
            Some(metadata)
        }
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let folder = target.parent().unwrap_or(Path::new("."));
    let create = |path: &Path| File::options().write(true).create_new(true).open(path);
    let new: NamedTempFile = tempfile::Builder::new().prefix(".circlet").make_in(folder, create)?;
    if let Some(old) = old {
        inherit(new.as_file(), &old)?;
    }
    write_all(new.as_file(), texts)?;
    new.persist(&target)?;
    Ok(())
}

/// The file at the end of a chain of symbolic links. Unlike with `canonicalize`, it need not exist.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        if names_descriptor(&path) || !path.is_symlink() {
            break;
        }
        let link = fs::read_link(&path)?;
        path.pop();
        path.push(link);
    }
    Ok(path)
}

fn names_descriptor(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd")
}

fn inherit(new: &File, old: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, so this is done as far as it is allowed.
        let _ = fchown(new, Some(old.uid()), Some(old.gid()))
            .or_else(|_| fchown(new, None, Some(old.gid())));
    }
    new.set_permissions(old.permissions())
}

/// A report as indented JSON.
pub fn json(report: &impl serde::Serialize) -> Text {
    (serde_json::to_string_pretty(report).expect("a report has only string keys") + "\n").into()
}
