import { entriesOf, objectAt, objectsAt, stringAt, stringsAt, type JsonObject } from '../json/json.ts';
import { labelOf, type KubeObject } from './object.ts';

export type Requirement = { readonly key: string; readonly operator: string; readonly values: readonly string[] };

const KEY = String.raw`([\w./-]+)`;
const VALUE = String.raw`[\w.-]*`;
const EXISTS = new RegExp(String.raw`^(!?)\s*${KEY}$`);
const EQUALS = new RegExp(String.raw`^${KEY}\s*(==?|!=)\s*(${VALUE})$`);
const IN = new RegExp(String.raw`^${KEY}\s+(in|notin)\s*\(([\w.,\s-]+)\)$`);

/** Reads what `kubectl --selector` takes. Gives undefined for anything else. */
export function parseSelector(text: string): Requirement[] | undefined {
  const requirements = text.split(/,(?![^()]*\))/).map((part) => requirementOf(part.trim()));
  return requirements.every((requirement) => requirement !== undefined) ? requirements : undefined;
}

function requirementOf(text: string): Requirement | undefined {
  const [, not, name] = EXISTS.exec(text) ?? [];
  if (name) return { key: name, operator: not ? 'DoesNotExist' : 'Exists', values: [] };
  const [, key, sign, list = ''] = EQUALS.exec(text) ?? IN.exec(text) ?? [];
  const values = list.split(',').map((value) => value.trim());
  return key ? { key, operator: sign === '!=' || sign === 'notin' ? 'NotIn' : 'In', values } : undefined;
}

/** Reads `matchLabels` and `matchExpressions`. */
export function requirementsOf(selector: JsonObject | undefined): Requirement[] {
  const labels = objectAt(selector, 'matchLabels');
  return [
    ...entriesOf(labels).map(([key]) => ({ key, operator: 'In', values: [stringAt(labels, key) ?? ''] })),
    ...objectsAt(selector, 'matchExpressions').map((expression) => ({
      key: stringAt(expression, 'key') ?? '',
      operator: stringAt(expression, 'operator') ?? '',
      values: stringsAt(expression, 'values'),
    })),
  ];
}

export function isSelected(object: KubeObject, requirements: readonly Requirement[]): boolean {
  return requirements.every(({ key, operator, values }) => {
    const value = labelOf(object, key);
    const isListed = value !== undefined && values.includes(value);
    if (operator === 'In' || operator === 'NotIn') return isListed === (operator === 'In');
    return (value !== undefined) === (operator === 'Exists');
  });
}
