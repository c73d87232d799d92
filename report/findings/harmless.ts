/** The changes that look like breaks and harm nobody. When in doubt, a change stays a break. */
import type { SchemaBreak } from '../../core/crd/changes.ts';
import { provablyIncludes } from '../../core/crd/go/inclusion.ts';
import { compileRegexp } from '../../core/crd/go/regexp.ts';
import { isKubeAtomic, isKubeAtomicMap, isKubeDefault } from '../../core/crd/kube-types.ts';
import { isWithin, splitPath } from '../../core/crd/paths.ts';
import type { Step, Structural } from '../../core/crd/structural.ts';
import type { SchemaChange } from '../../core/generated/report.ts';
import { canonicalJson } from '../../core/json/json.ts';

/** A changed field on both sides. `above` leads from the new root to the object that holds it. */
export type Site = { readonly was: Structural; readonly now: Structural; readonly above: readonly Step[] };

/** Gives the reason why the change is harmless, or false. */
type Excuse = (site: Site, field: string) => string | false;

/** A type that many places embed brings the same pair of patterns to each. */
const proofs = new Map<string, boolean>();

function isWider(wider: string, narrower: string): boolean {
  const key = canonicalJson([wider, narrower]);
  if (!proofs.has(key)) proofs.set(key, provablyIncludes(wider, narrower));
  return proofs.get(key) === true;
}

const pattern: Excuse = ({ was: { keywords: was }, now: { keywords: now } }) => {
  const matches = (value: unknown): boolean =>
    typeof value !== 'string' || compileRegexp(now.pattern ?? '')?.test(value) === true;
  const acceptsAll = (was.enum.length > 0 && was.enum.every(matches)) || isWider(now.pattern ?? '', was.pattern ?? '');
  return acceptsAll && 'The new pattern provably accepts every value that was valid before.';
};

const CHECKS_OF_MEMBERS = ['x-kubernetes-validations', 'allOf', 'anyOf', 'oneOf', 'not', 'enum'];

/** Whether a check of the CRD's own may tell a field that is left out from one that has its default. */
function isWatched(above: readonly Step[], field: string): boolean {
  const holder = above.at(-1);
  const holderPath = (holder?.path ?? '').replace(/(\[\])+$/, '');
  const holderName = splitPath(holderPath).name;
  return above.some((step) => {
    const { json } = step.schema.keywords;
    const checks = canonicalJson(CHECKS_OF_MEMBERS.map((keyword) => json[keyword] ?? null));
    // A check reaches the items of its own list, and the values of a map, without a name.
    const reachesHolder = isWithin(step.path, holderPath) || holderName === '*' || checks.includes(holderName);
    if (step !== holder) return checks.includes(field) && reachesHolder;
    return checks.includes(field) || [json['enum'], json['minProperties'], json['maxProperties']].some(Boolean);
  });
}

const KUBE_DEFAULT = "The default comes with one of Kubernetes' own types, and means what leaving the field out means.";

function hasKubeDefault({ was, now, above }: Site, field: string): boolean {
  const holder = above.at(-1)?.schema;
  const values = [was, now].flatMap(({ keywords }) => (keywords.default === undefined ? [] : [keywords.default]));
  const isNowDemanded = now.keywords.default === undefined && holder?.structure.required.includes(field);
  const hasRules = now.keywords['x-kubernetes-validations'].length > 0;
  if (!holder || isNowDemanded || hasRules || isWatched(above, field)) return false;
  return values.length > 0 && values.every((value) => isKubeDefault(holder, field, value));
}

const kubeDefault: Excuse = (site, field) => hasKubeDefault(site, field) && KUBE_DEFAULT;

const kubeMapType: Excuse = ({ now, above }, field) => {
  const holder = above.at(-1)?.schema;
  const isKube = isKubeAtomic(now) || (holder !== undefined && isKubeAtomicMap(holder, field));
  return isKube && "The map type comes with one of Kubernetes' own types.";
};

const EXCUSES: Partial<Record<SchemaChange, Excuse>> = {
  'pattern-changed': pattern,
  'default-changed': kubeDefault,
  'required-added': kubeDefault,
  'map-type-changed': kubeMapType,
};

export function whyHarmless({ change, severity, path }: SchemaBreak, site: Site): string | undefined {
  const isExcusable = severity === 'behaviour' || change === 'pattern-changed';
  return (isExcusable && EXCUSES[change]?.(site, splitPath(path).name)) || undefined;
}
