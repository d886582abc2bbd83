/**
 * Marks a whole number in `config`, such as `1.0`, that must reach the component as a float. A plain JavaScript `1`
 * reaches it as an integer.
 */
export class Float extends Number {}
