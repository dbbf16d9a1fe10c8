package catalog

// SealPrefix starts the digest that stands for a secret property value in plans
// and in the state.
const SealPrefix = "(sensitive) "
