package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
)

// slot is a place in the sample. The first of its mutants that compiles takes it.
type slot []mutant

// sample deals mutants into slots, or into one each if size is 0. The components take turns, and each one's mutants
// come in the order of a hash of the seed and their IDs, so that a new target does not reshuffle the others.
func sample(mutants []mutant, seed uint64, size int) []slot {
	hash := func(m mutant) []byte {
		sum := sha256.Sum256(fmt.Append(nil, seed, " ", m.ID))
		return sum[:]
	}
	order := slices.SortedFunc(slices.Values(mutants), func(a, b mutant) int { return bytes.Compare(hash(a), hash(b)) })
	turn, taken := map[string]int{}, map[string]int{}
	for _, m := range order {
		turn[m.ID] = taken[m.component]
		taken[m.component]++
	}
	slices.SortFunc(order, func(a, b mutant) int {
		return cmp.Or(cmp.Compare(turn[a.ID], turn[b.ID]), cmp.Compare(a.component, b.component))
	})
	slots := make([]slot, min(cmp.Or(size, len(order)), len(order)))
	for i, m := range order {
		slots[i%len(slots)] = append(slots[i%len(slots)], m)
	}
	return slots
}

// each gives every mutant a slot, in their order.
func each(mutants []mutant) (slots []slot) {
	for _, m := range mutants {
		slots = append(slots, slot{m})
	}
	return slots
}

// shard returns part i of n, counting from 1.
func shard(slots []slot, i, n int) (part []slot) {
	for ; i <= len(slots); i += n {
		part = append(part, slots[i-1])
	}
	return part
}
