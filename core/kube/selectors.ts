import { entriesOf, stringifyJson, type Json } from '../json/json.ts';
import { fields, listOf, mapping, text, texts, withDefault, type View } from '../json/view.ts';

export type Requirement = { readonly key: string; readonly operator: string; readonly values: readonly string[] };

const KEY = String.raw`([\w./-]+)`;
const VALUE = String.raw`[\w.-]*`;
const EXISTS = new RegExp(String.raw`^(!?)\s*${KEY}$`);
const EQUALS = new RegExp(String.raw`^${KEY}\s*(==?|!=)\s*(${VALUE})$`);
const IN = new RegExp(String.raw`^${KEY}\s+(in|notin)\s*\(([\w.,\s-]+)\)$`);

/** Reads what `kubectl --selector` takes. Gives undefined for anything else. */
export function parseSelector(selector: string): Requirement[] | undefined {
  const requirements = selector.split(/,(?![^()]*\))/).map((part) => requirementOf(part.trim()));
  return requirements.every((requirement) => requirement !== undefined) ? requirements : undefined;
}

function requirementOf(part: string): Requirement | undefined {
  const [, not, name] = EXISTS.exec(part) ?? [];
  if (name) return { key: name, operator: not ? 'DoesNotExist' : 'Exists', values: [] };
  const [, key, sign, list = ''] = EQUALS.exec(part) ?? IN.exec(part) ?? [];
  const values = list.split(',').map((value) => value.trim());
  return key ? { key, operator: sign === '!=' || sign === 'notin' ? 'NotIn' : 'In', values } : undefined;
}

/** The API server reads a label without a value as empty. One that lacks its quotes may yet be mended by a patch. */
const labelsView: View<ReadonlyMap<string, string>> = (labels) =>
  new Map(
    entriesOf(mapping(labels)).map(([key, value]) => [
      key,
      value === null ? '' : (text(value) ?? stringifyJson(value)),
    ]),
  );

const labelledView = fields({ metadata: fields({ labels: labelsView }) });
const selectorView = fields({
  matchLabels: labelsView,
  matchExpressions: listOf(fields({ key: withDefault(text, ''), operator: withDefault(text, ''), values: texts })),
});

/** Reads `matchLabels` and `matchExpressions`. */
export function requirementsOf(selector: Json | undefined): Requirement[] {
  const { matchLabels, matchExpressions } = selectorView(selector);
  return [...[...matchLabels].map(([key, value]) => ({ key, operator: 'In', values: [value] })), ...matchExpressions];
}

function isMet({ operator, values }: Requirement, label: string | undefined): boolean {
  if (label === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  return operator === 'Exists' || operator === (values.includes(label) ? 'In' : 'NotIn');
}

/** `labelled` is an object or a Pod template. No requirements select everything, and an unknown operator nothing. */
export function isSelected(labelled: Json | undefined, requirements: readonly Requirement[]): boolean {
  const { labels } = labelledView(labelled).metadata;
  return requirements.every((requirement) => isMet(requirement, labels.get(requirement.key)));
}

/** Each label as `key=value`. A Service selects only what has every pair of its selector. */
export const labelPairsOf = (labels: Json | undefined): string[] =>
  [...labelsView(labels)].map(([key, value]) => `${key}=${value}`);

/** A Service's selector is a plain mapping of labels, and an empty one selects nothing. */
export function isSelectedByService(labelled: Json | undefined, selector: Json | undefined): boolean {
  const requirements = requirementsOf({ matchLabels: selector });
  return requirements.length > 0 && isSelected(labelled, requirements);
}
