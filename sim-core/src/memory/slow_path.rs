//! The accesses that the TLB cannot serve.
//!
//! They all take one path, which checks permissions, fills and copies pages, notices writes to
//! decoded code, and finds devices.

use std::ops::Range;

use super::{Access, Change, FaultKind, Memory, MemoryFault, PAGE_SIZE};

impl Memory {
    /// Reads as the guest would.
    pub fn read(&mut self, address: u64, buffer: &mut [u8]) -> Result<(), MemoryFault> {
        if let Err(fault) = self.copy_out(address, buffer, Some(Access::Read)) {
            let answer = self.ask_device(fault, address, buffer)?;
            buffer.copy_from_slice(answer);
        }
        Ok(())
    }

    /// Writes as the guest would: every byte, or none.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryFault> {
        self.copy_in(address, bytes, Some(Access::Write))
            .or_else(|fault| self.ask_device(fault, address, bytes).map(drop))
    }

    /// Reads whatever the permissions are, as a debugger does.
    pub fn peek(&mut self, address: u64, buffer: &mut [u8]) -> Result<(), MemoryFault> {
        self.copy_out(address, buffer, None)
    }

    /// Writes whatever the permissions are, as a loader or a debugger does.
    pub fn poke(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryFault> {
        self.copy_in(address, bytes, None)
    }

    /// Reads instruction bytes, and watches them for changes from now on.
    pub fn fetch<const N: usize>(&mut self, address: u64) -> Result<[u8; N], MemoryFault> {
        let mut bytes = [0; N];
        self.copy_out(address, &mut bytes, Some(Access::Execute))?;
        for (at, part) in split_at_pages(address, N) {
            let at = self.mirrors.original(at & self.address_mask);
            self.code.watch(at, part.len());
            self.mirrors.images(at).for_each(|image| self.tlb.forget_write(image));
        }
        Ok(bytes)
    }

    /// Faults as the guest's write of `length` bytes would, and changes nothing.
    pub fn check_write(&mut self, address: u64, length: usize) -> Result<(), MemoryFault> {
        self.check_overlays(address, length, Access::Write, true)?;
        split_at_pages(address, length)
            .try_for_each(|(tagged, _)| self.write_page(tagged, &[], Some(Access::Write)))
    }

    /// Holds an access against the overlays. A debugger's needs only to find memory.
    fn check_overlays(
        &self,
        address: u64,
        length: usize,
        access: Access,
        checked: bool,
    ) -> Result<(), MemoryFault> {
        let range = address..address.saturating_add(length as u64);
        let refusal = match checked {
            true => self.refusal(range, access),
            false => (self.layout.as_ref())
                .and_then(|layout| layout.first_refused(range, Access::Read))
                .map(|at| (at, FaultKind::Unmapped)),
        };
        refusal.map_or(Ok(()), |(address, kind)| Err(MemoryFault { address, access, kind }))
    }

    fn copy_out(
        &mut self,
        address: u64,
        buffer: &mut [u8],
        checked: Option<Access>,
    ) -> Result<(), MemoryFault> {
        let access = checked.unwrap_or(Access::Read);
        self.check_overlays(address, buffer.len(), access, checked.is_some())?;
        for (tagged, part) in split_at_pages(address, buffer.len()) {
            let at = self.mirrors.original(tagged & self.address_mask);
            let caches = checked == Some(Access::Read) && self.allows_page(tagged, access);
            let fault = |kind| MemoryFault { address: tagged, access, kind };
            self.recall_alias(at);
            let region = self.regions.allowing(at, checked).map_err(fault)?;
            let page = self.pages.readable(at, region).map_err(fault)?;
            let offset = (at % PAGE_SIZE) as usize;
            buffer[part.clone()].copy_from_slice(&page[offset..offset + part.len()]);
            if caches {
                self.tlb.fill_read(tagged, page);
            }
        }
        Ok(())
    }

    fn copy_in(
        &mut self,
        address: u64,
        bytes: &[u8],
        checked: Option<Access>,
    ) -> Result<(), MemoryFault> {
        self.check_overlays(address, bytes.len(), Access::Write, checked.is_some())?;
        // Every page is made ready first, so that a fault leaves nothing half written.
        if address % PAGE_SIZE + bytes.len() as u64 > PAGE_SIZE {
            for (tagged, _) in split_at_pages(address, bytes.len()) {
                self.write_page(tagged, &[], checked)?;
            }
        }
        for (tagged, part) in split_at_pages(address, bytes.len()) {
            self.write_page(tagged, &bytes[part], checked)?;
        }
        self.note(|| Change::Write(address, bytes.to_vec()));
        Ok(())
    }

    fn write_page(
        &mut self,
        tagged: u64,
        bytes: &[u8],
        checked: Option<Access>,
    ) -> Result<(), MemoryFault> {
        let at = self.mirrors.original(tagged & self.address_mask);
        let caches = checked.is_some() && self.allows_page(tagged, Access::Write);
        let readable = caches && self.allows_page(tagged, Access::Read);
        let fault = |kind| MemoryFault { address: tagged, access: Access::Write, kind };
        self.recall_alias(at);
        let region = self.regions.allowing(at, checked).map_err(fault)?;
        // The page may move, from the zero page or from a snapshot's copy.
        self.mirrors.images(at).for_each(|image| self.tlb.forget_page(image));
        let page = self.pages.writable(at, region).map_err(fault)?;
        let offset = (at % PAGE_SIZE) as usize;
        page[offset..offset + bytes.len()].copy_from_slice(bytes);
        let holds_code = self.code.note_write(at, bytes.len());
        if caches && !holds_code {
            self.tlb.fill_write(tagged, page, readable && region.permissions.read);
        }
        Ok(())
    }
}

/// Splits an access into its part on each page: the address, and the place in the buffer.
fn split_at_pages(address: u64, length: usize) -> impl Iterator<Item = (u64, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = address.wrapping_add(done as u64);
        let part = done..length.min(done + (PAGE_SIZE - at % PAGE_SIZE) as usize);
        done = part.end;
        (!part.is_empty()).then_some((at, part))
    })
}
