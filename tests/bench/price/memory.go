package price

// MemoryMB is the template's default for the functions behind REST, MCP and the queue.
const MemoryMB = 256

// MemoryLimit is the template's GOMEMLIMIT.
const MemoryLimit = "160MiB"
