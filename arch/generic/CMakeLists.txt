ukrt_add_tier(generic)
