ukrt_add_tier(generic ANY_SIZE)
