//! The engine's scheduler: each task is a coroutine that is resumed once a frame.

use std::cell::RefCell;
use std::rc::Rc;

use compute::luau::Yielder;
use compute::luau::mlua::{Function, Lua, Result, Table, Thread};

#[derive(Clone, Default)]
pub(crate) struct Scheduler {
    tasks: Rc<RefCell<Vec<Thread>>>,
}

impl Scheduler {
    /// Adds a task, which starts in this frame after the others.
    pub(crate) fn spawn(&self, lua: &Lua, work: Function) -> Result<()> {
        let task = lua.create_thread(work)?;
        self.tasks.borrow_mut().push(task);
        Ok(())
    }

    /// Runs each task until it waits or ends, and says whether any is left.
    pub(crate) fn frame(&self) -> Result<bool> {
        // The list is not borrowed while a task runs, since it may add to it.
        for task in (0..).map_while(|index| self.tasks.borrow().get(index).cloned()) {
            task.resume::<()>(())?;
        }
        let mut tasks = self.tasks.borrow_mut();
        tasks.retain(Thread::is_resumable);
        Ok(!tasks.is_empty())
    }
}

/// How `readback:wait()` and the other calls that yield wait for the next frame.
impl Yielder for Scheduler {
    fn next_frame(&self, lua: &Lua) -> Result<Function> {
        lua.globals().get::<Table>("coroutine")?.get("yield")
    }
}
