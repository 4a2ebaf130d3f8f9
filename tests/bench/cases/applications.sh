# shellcheck shell=sh
# The main commands on real applications, beside perf and beside merely reading the file.
for application in nginx postgres fio; do
	if capture=$(recorded $application 1G); then
		measure_commands "$application, 1 GB" "$capture"
	else
		skipped $application 'it could not be recorded'
	fi
done
