/** A `config` value that arrives as a float although it is whole, as `1.0` is. A plain `1` arrives as an integer. */
export class Float extends Number {}
