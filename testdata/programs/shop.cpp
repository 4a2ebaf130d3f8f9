// Ledger::post waits behind audit, for a global mutex. Catalog::lookup waits behind reload, and
// Cache::get and Log::append each behind itself, for locks on the heap. A consumer is idle.
#include <condition_variable>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <unistd.h>

#define APART __attribute__((noinline))

namespace shop {
struct Ledger {
	long balance;
	std::mutex mutex;

	APART void post() { std::lock_guard<std::mutex> guard(mutex); balance++; }
	APART void audit() { std::lock_guard<std::mutex> guard(mutex); usleep(200000); }
} ledger;

struct Catalog {
	std::shared_mutex mutex;
	long version = 0;

	APART long lookup() { std::shared_lock<std::shared_mutex> guard(mutex); return version; }
	APART void reload() { std::unique_lock<std::shared_mutex> guard(mutex); usleep(100000); }
};

struct Cache {
	std::mutex mutex;

	APART void get() { std::lock_guard<std::mutex> guard(mutex); usleep(50000); }
};

struct Log {
	std::mutex mutex;

	APART void append() { std::lock_guard<std::mutex> guard(mutex); usleep(40000); }
};

template <class Item> struct Queue {
	std::mutex mutex;
	std::condition_variable filled;
	Item item = 0;

	APART void pop()
	{
		std::unique_lock<std::mutex> guard(mutex);
		filled.wait(guard, [&] { return item != 0; });
	}

	APART void push()
	{
		mutex.lock();
		item = 1;
		mutex.unlock();
		filled.notify_all();
	}
};
}

// Does `other` over and over in a second thread, for as long as `hold` takes.
template <class Hold, class Other> static void contend(Hold hold, Other other)
{
	volatile bool done = false;
	std::thread thread([&] {
		while (!done) {
			other();
			usleep(1000);
		}
	});

	hold();
	done = true;
	thread.join();
}

int main()
{
	static shop::Catalog *catalog = new shop::Catalog;
	static shop::Cache *cache = new shop::Cache;
	static shop::Log *log = new shop::Log;
	shop::Queue<int> queue;
	std::thread consumer([&] { queue.pop(); });

	contend([] { shop::ledger.audit(); }, [] { shop::ledger.post(); });
	contend([] { catalog->reload(); }, [] { catalog->lookup(); });
	contend([] { cache->get(); }, [] { cache->get(); });
	contend([] { log->append(); }, [] { log->append(); });
	queue.push();
	consumer.join();
}
