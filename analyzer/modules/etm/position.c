#include "analyzer/modules/etm/position.h"

/* Where the host's kernel is at EL2, EL1 is a guest's, and so is the EL0 that follows it. */
static bool is_in_guest(const struct etm_position *position, const struct etm_track *track)
{
	if (track->source->stream.unit->tid_field != CS_TID_IN_VMID)
		return false;
	return track->level == 1 || (position->in_guest && track->level == 0);
}

void etm_position_update(struct etm_position *position, struct etm_track *track)
{
	uint64_t time_ns = etm_track_ns(track);

	position->in_guest = is_in_guest(position, track);
	position->place.pid = etm_track_who(track)->pid;
	position->place.first_ns = time_ns ? time_ns : track->window.begin_ns;
	position->place.last_ns = time_ns ? time_ns : track->window.end_ns;
}

struct place etm_place_at(const struct etm_position *position, const struct maps *maps,
			  uint64_t address)
{
	struct place place = position->place;

	place.address = address;
	place.user = true;
	place.user = maps_user_at(maps, &place);
	return place;
}

const char *etm_module_at(const struct etm_position *position, const struct maps *maps,
			  uint64_t address)
{
	struct place place = etm_place_at(position, maps, address);
	const struct mapping *mapping = place.user ? maps_user_at(maps, &place) : NULL;
	const struct module_map *module = mapping ? NULL : maps_module_at(maps, address);
	uint64_t kernel = maps_kernel(maps).anchor_address;

	if (position->in_guest)
		return "[a guest]";
	if (mapping)
		return mapping->file == NO_ID ? "[anonymous memory]"
					      : maps_path(maps, mapping->file);
	if (module)
		return module->path ? module->path : module->name;
	if (address >> 63 || (kernel && address >= kernel))
		return "[the kernel]";
	return place.pid < 0 ? "[an unknown process]" : "[no known mapping]";
}
