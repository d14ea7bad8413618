//! The files that a debugger may read: those that the guest has loaded, and no other.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use sim_loader::Elf;

use crate::machine::{Machine, Places};

impl Machine {
    pub(super) fn program_file(&self) -> &Path {
        let images = self.target.images();
        let called = self.caller.as_ref().and_then(|it| Places::new(images).find(it.entry()));
        // The linker's objects have no file that the program could name.
        let objects = called.map(|place| place.image).filter(|image| image.elf.bytes().is_some());
        let file = || images.iter().find(|image| image.elf.bytes().is_none());
        objects.or_else(file).unwrap_or(&images[0]).elf.path()
    }

    /// The guest's name for a library may lead through its sysroot and through symbolic links.
    pub(super) fn open_image(&self, path: &Path) -> Option<File> {
        let elves = self.target.images().iter().map(|image| &image.elf);
        let is_it = |elf: &Elf| path.ends_with(elf.path().file_name().unwrap_or_default());
        if let Some(bytes) = elves.filter(|elf| is_it(elf)).find_map(|elf| elf.bytes()) {
            let mut file = tempfile::tempfile().ok()?;
            return file.write_all(bytes).ok().map(|()| file);
        }
        let real = |path: &Path| path.canonicalize().ok();
        let inside =
            self.sysroot.as_ref().map(|root| root.join(path.strip_prefix("/").unwrap_or(path)));
        let images = self.target.images();
        let mut candidates = [inside.as_deref(), Some(path)].into_iter().flatten().filter_map(real);
        let loaded = candidates
            .find(|it| images.iter().any(|image| real(image.elf.path()).as_ref() == Some(it)));
        let by_name = || {
            images
                .iter()
                .map(|image| image.elf.path())
                .find(|it| it.ends_with(path.strip_prefix("/").unwrap_or(path)))
        };
        File::open(loaded.as_deref().or_else(by_name)?).ok()
    }
}
