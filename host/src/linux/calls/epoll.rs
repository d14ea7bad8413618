//! `epoll`.

use std::sync::Arc;
use std::time::Duration;

use rustix::event::PollFlags;
use rustix::fs::OFlags;
use rustix::io::Errno;

use super::{Call, Reply, done, fail, require};
use crate::linux::fs::{Epoll, Interest, Object, OpenFile};

const EPOLL_CTL_ADD: u32 = 1;
const EPOLL_CTL_DEL: u32 = 2;
const EPOLL_CTL_MOD: u32 = 3;

const EPOLLEXCLUSIVE: u32 = 1 << 28;
const EPOLLONESHOT: u32 = 1 << 30;
const EPOLLET: u32 = 1 << 31;

fn instance(file: &OpenFile) -> Reply<&Epoll> {
    match &file.object {
        Object::Epoll(epoll) => Ok(epoll),
        _ => fail(Errno::INVAL),
    }
}

impl Call<'_> {
    pub fn epoll_create1(&mut self, flags: u64) -> Reply {
        let flags = self.open_flags(flags, OFlags::CLOEXEC)?;
        self.install(Object::Epoll(Epoll::default()), flags)
    }

    pub fn epoll_ctl(&mut self, epoll: u64, operation: u64, descriptor: u64, event: u64) -> Reply {
        let (epoll, file) = (self.file(epoll)?, self.file(descriptor)?);
        let is_always_ready = match &file.object {
            Object::Host(host) => !host.may_block(),
            object => matches!(object, Object::Synthetic(..)),
        };
        require(!is_always_ready, Errno::PERM)?;
        let (epoll, descriptor) = (instance(&epoll)?, descriptor as u32);
        let is_it =
            |it: &Interest| it.descriptor == descriptor && it.file.as_ptr() == Arc::as_ptr(&file);
        let place = epoll.interests().iter().position(is_it);
        match (operation as u32, place) {
            (EPOLL_CTL_ADD, None) => {
                let interest = self.load_interest(descriptor, &file, event)?;
                self.require_buffer(size_of::<Interest>())?;
                let mut interests = epoll.interests();
                let place = interests.iter().take_while(|it| it.descriptor <= descriptor).count();
                interests.insert(place, interest);
            }
            (EPOLL_CTL_MOD, Some(place)) => {
                require(self.load_u32(event)? & EPOLLEXCLUSIVE == 0, Errno::INVAL)?;
                epoll.interests()[place] = self.load_interest(descriptor, &file, event)?;
            }
            (EPOLL_CTL_DEL, Some(place)) => drop(epoll.interests().remove(place)),
            (EPOLL_CTL_ADD, Some(_)) => return fail(Errno::EXIST),
            (EPOLL_CTL_MOD | EPOLL_CTL_DEL, None) => return fail(Errno::NOENT),
            _ => return fail(Errno::INVAL),
        }
        Ok(0)
    }

    /// What the `struct epoll_event` at `event` asks for.
    fn load_interest(
        &mut self,
        descriptor: u32,
        file: &Arc<OpenFile>,
        event: u64,
    ) -> Reply<Interest> {
        let (events, data) = (self.load_u32(event)?, self.load_u64(event.wrapping_add(8))?);
        let is_edge_triggered = events & EPOLLET != 0;
        if matches!(file.object, Object::Epoll(_)) || is_edge_triggered && file.is_outside() {
            let warning =
                "nested epoll, and edge-triggered epoll of the host's files, are not implemented";
            return self.unsupported(warning.into(), Errno::INVAL);
        }
        Ok(Interest {
            descriptor,
            file: Arc::downgrade(file),
            events: Some(PollFlags::from_bits_truncate(events as u16)),
            is_one_shot: events & EPOLLONESHOT != 0,
            is_edge_triggered,
            seen: None,
            data,
        })
    }

    pub fn epoll_pwait(
        &mut self,
        epoll: u64,
        address: u64,
        most: u64,
        timeout: u64,
        [mask, mask_size]: [u64; 2],
    ) -> Reply {
        let file = self.file(epoll)?;
        let (epoll, mask) = (instance(&file)?, self.load_optional_mask(mask, mask_size)?);
        require(most as i32 > 0, Errno::INVAL)?;
        let mut interests = epoll.interests();
        let mut ready: Vec<_> =
            interests.iter().enumerate().filter_map(|(at, it)| Some((at, it.ready()?))).collect();
        if ready.is_empty() {
            let timeout = u64::try_from(timeout as i32).ok().map(Duration::from_millis);
            let deadline = timeout.map(|timeout| self.progress.started + timeout);
            return done(self.wait_for(&[(file.clone(), PollFlags::IN)], deadline, mask));
        }
        let first_left_out = ready.get(most as u32 as usize).map_or(0, |&(at, _)| at);
        ready.truncate(most as u32 as usize);
        let events = ready.iter().fold(self.record(), |all, &(at, events)| {
            all.u32(events.bits().into()).u64(interests[at].data)
        });
        self.store(address, events)?;
        ready.iter().for_each(|&(at, _)| interests[at].fire());
        // Those that did not fit come first the next time, so that none starves.
        interests.rotate_left(first_left_out);
        Ok(ready.len() as u64)
    }
}
