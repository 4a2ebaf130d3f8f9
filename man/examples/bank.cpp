// The program of plockan-tutorial(7)'s second investigation. Tellers post entries to a ledger, an
// auditor saves the ledger now and then, and a mailer is idle until closing time.
//
//	c++ -O2 -g -pthread -o bank bank.cpp
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <pthread.h>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

namespace bank
{

// The sleep stands for a slow disk.
static void save(const std::vector<long> &)
{
	std::this_thread::sleep_for(40ms);
}

class Ledger
{
      public:
	void post(long amount)
	{
		std::lock_guard<std::mutex> guard(mutex);

		entries.push_back(amount);
	}

	void audit()
	{
		std::lock_guard<std::mutex> guard(mutex);

		save(entries);
	}

      private:
	std::vector<long> entries;
	std::mutex mutex;
};

static Ledger ledger;
static std::atomic<bool> closed;
static std::mutex closing_mutex;
static std::condition_variable closing;

static void teller()
{
	pthread_setname_np(pthread_self(), "teller");
	while (!closed) {
		ledger.post(1);
		std::this_thread::sleep_for(5ms);
	}
}

static void auditor()
{
	pthread_setname_np(pthread_self(), "auditor");
	for (int i = 0; i < 10; i++) {
		std::this_thread::sleep_for(160ms);
		ledger.audit();
	}

	std::lock_guard<std::mutex> guard(closing_mutex);

	closed = true;
	closing.notify_all();
}

static void mailer()
{
	std::unique_lock<std::mutex> guard(closing_mutex);

	pthread_setname_np(pthread_self(), "mailer");
	closing.wait(guard, [] { return closed.load(); });
}

} // namespace bank

int main()
{
	std::vector<std::thread> threads;

	for (auto work : { bank::teller, bank::teller, bank::teller, bank::auditor, bank::mailer })
		threads.emplace_back(work);
	for (auto &thread : threads)
		thread.join();
}
