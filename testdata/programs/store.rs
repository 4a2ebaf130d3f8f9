// put waits behind compact, for a global Mutex, and get behind reload, for an RwLock on the heap.
// One thread is idle on a channel.
use std::sync::{mpsc, Mutex, RwLock};
use std::thread;
use std::time::Duration;

static TABLE: Mutex<u64> = Mutex::new(0);

#[inline(never)]
fn put() {
    *TABLE.lock().unwrap() += 1
}

#[inline(never)]
fn compact() {
    let _guard = TABLE.lock().unwrap();
    thread::sleep(Duration::from_millis(200));
}

#[inline(never)]
fn get(config: &RwLock<u64>) -> u64 {
    *config.read().unwrap()
}

#[inline(never)]
fn reload(config: &RwLock<u64>) {
    let _guard = config.write().unwrap();
    thread::sleep(Duration::from_millis(100));
}

fn main() {
    let config = Box::new(RwLock::new(0));
    let (sender, receiver) = mpsc::channel();

    thread::scope(|scope| {
        scope.spawn(move || receiver.recv());
        let holder = scope.spawn(|| {
            compact();
            reload(&config);
        });
        while !holder.is_finished() {
            put();
            std::hint::black_box(get(&config));
            thread::sleep(Duration::from_millis(1));
        }
        sender.send(()).unwrap();
    });
}
