//! Static libraries.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};

use crate::reader::{Reader, Source};
use crate::{Elf, InputKind, open_regular, plain, printable};

const THIN_MAGIC: &[u8] = b"!<thin>\n";

/// A file that can be linked.
pub enum Unit {
    /// An object, a shared library or an executable.
    Elf(Box<Elf>),
    /// A static library.
    Archive(Archive),
}

impl Unit {
    /// Opens a file. Errors are as those of [`Elf::open`].
    pub fn open(path: &Path) -> Result<Self> {
        let archive = || {
            let reader = Reader::new(Source::File(Arc::new(open_regular(path)?)))?;
            let magic = reader.read(0, THIN_MAGIC.len() as u64, "its start").unwrap_or_default();
            ensure!(magic != THIN_MAGIC, "is a thin archive; name its objects instead");
            (magic == goblin::archive::MAGIC).then(|| Archive::read(reader, path)).transpose()
        };
        Ok(match archive().with_context(|| printable(path))? {
            Some(archive) => Self::Archive(archive),
            None => Self::Elf(Elf::open(path)?.into()),
        })
    }
}

struct Member {
    name: String,
    offset: u64,
    size: u64,
}

/// A static library, whose members are read when they are needed.
pub struct Archive {
    path: PathBuf,
    reader: Reader,
    members: Vec<Member>,
    /// The member that defines each symbol.
    index: BTreeMap<String, usize>,
}

impl Archive {
    fn read(reader: Reader, path: &Path) -> Result<Self> {
        InputKind::ARCHIVE.check_size(reader.size)?;
        let bytes = reader.read(0, reader.size, "the archive")?;
        let archive = goblin::archive::Archive::parse(&bytes)
            .map_err(|error| anyhow!("is a damaged archive: {}", plain(&error.to_string())))?;
        let (mut members, mut index) = (Vec::new(), BTreeMap::new());
        for (name, member, symbols) in archive.summarize() {
            index.extend(symbols.into_iter().map(|symbol| (symbol.to_owned(), members.len())));
            let (offset, size) = (member.offset, member.size() as u64);
            members.push(Member { name: name.to_owned(), offset, size });
        }
        ensure!(members.is_empty() || !index.is_empty(), "has no index of symbols; run ranlib");
        Ok(Self { path: path.to_owned(), reader, members, index })
    }

    /// The global symbols of the members that have not been taken.
    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        self.index.keys().map(String::as_str)
    }

    /// Takes out the member that defines a symbol.
    pub fn take(&mut self, symbol: &str) -> Result<Option<Elf>> {
        let Some(&number) = self.index.get(symbol) else { return Ok(None) };
        self.index.retain(|_, other| *other != number);
        let Member { name, offset, size } = &self.members[number];
        let mut path = self.path.clone().into_os_string();
        path.push(format!("({name})"));
        let path = Path::new(&path);
        let bytes = self.reader.read(*offset, *size, "it").with_context(|| printable(path))?;
        Elf::from_bytes(bytes, path).map(Some)
    }
}
