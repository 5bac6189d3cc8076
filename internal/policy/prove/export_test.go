package prove

const MaxListed = maxListed

var DiffWithin = diff
