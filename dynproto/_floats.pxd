cpdef double round_to_float32(double value) noexcept
