// Four threads sleep 30 times each. With the argument "locked", they do it inside one monitor.
public class Workers {
	static final Object lock = new Object();

	static void work(Object monitor) {
		synchronized (monitor) {
			try {
				Thread.sleep(5);
			} catch (InterruptedException e) {
				throw new IllegalStateException(e);
			}
		}
	}

	public static void main(String[] arguments) {
		for (int i = 0; i < 4; i++) {
			Object monitor = arguments[0].equals("locked") ? lock : new Object();

			new Thread(() -> {
				for (int turn = 0; turn < 30; turn++)
					work(monitor);
			}, "worker").start();
		}
	}
}
