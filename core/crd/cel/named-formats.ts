/** Kubernetes' format library. */
import { formatNamed, type Format } from '../formats.ts';
import { isDns1035Label, isDns1123Label, isDns1123Subdomain, isLabelValue, isQualifiedName } from '../go/names.ts';
import { overload, type Overload } from './overloads.ts';
import { giveUp, optional } from './values.ts';

const DNS = { dns1123Label: isDns1123Label, dns1123Subdomain: isDns1123Subdomain, dns1035Label: isDns1035Label };

/** A prefix may end in a dash. Kubernetes then puts a letter in the place of its last two characters. */
const asName = (prefix: string): string => prefix.replace(/.-$/s, 'a');

const FORMATS = new Map<string, Format | undefined>([
  ...Object.entries(DNS),
  ...Object.entries(DNS).map(([name, isValid]): [string, Format] => [`${name}Prefix`, (text) => isValid(asName(text))]),
  ['qualifiedName', isQualifiedName],
  ['labelValue', isLabelValue],
  ...['uri', 'uuid', 'byte', 'date', 'datetime'].map((name) => [name, formatNamed(name)] as const),
]);

export const NAMED_FORMATS: readonly Overload[] = [
  ...[...FORMATS.keys()].map((name) => overload(`format.${name}`, [], () => ({ type: 'format', name }))),
  overload('format.named', ['string'], (name) => optional(FORMATS.has(name) ? { type: 'format', name } : undefined)),
  // What is wrong with a text comes in the server's own words.
  overload('validate', ['format', 'string'], ({ name }, text) => {
    const isValid = FORMATS.get(name)?.(text) ?? giveUp(`releases of Go differ on such a ${name}`);
    return optional(isValid ? undefined : { type: 'unknown' });
  }),
];
