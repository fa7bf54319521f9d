package rest

import "github.com/google/uuid"

// NewUUID returns a random version 4 UUID.
func NewUUID() string { return uuid.NewString() }
