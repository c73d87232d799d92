import { compareText, entriesOf, equal, isObject, withValue, type Json } from '../../core/json/json.ts';
import { NAMESPACE } from '../../core/kube/kinds.ts';
import { groupBy, unique } from '../../core/lists.ts';
import { annotationsOf, identityOf, isKind, labelsOf, refOf } from '../../core/kube/object.ts';
import { InputError, type Problem } from '../../core/problems.ts';
import type { IndexedOperator } from '../../core/generated/index.ts';
import type { LoadedConfig, Operator } from '../../config/config.ts';
import { mapEvery } from '../../core/every.ts';
import { describeObject } from '../model/manifest.ts';
import type { BuiltManifest, BuiltOperator } from '../operator.ts';
import { isSystemNamespace } from '../transform/namespace.ts';
import { clusterScopeTest } from '../transform/scope.ts';

/** One operator, ready to join the others. */
export type Part = Operator &
  BuiltOperator &
  Pick<IndexedOperator, 'source' | 'version' | 'pinnedImages' | 'unpinnedImages'> & {
    /** Those that it mentions outside its containers' `image`, and those that the config adds. */
    readonly otherImages?: readonly string[];
    readonly notImages?: readonly string[];
  };

/** An object of the payload. It has no operator if it belongs to the payload as a whole. */
export type Member = BuiltManifest & {
  readonly operator?: string;
  readonly sharedWith?: string[];
  readonly beforeHooks?: boolean;
};

/** The objects of all operators, each identity once. Throws an InputError for every clash. */
export function membersOf(parts: readonly Part[], { stages, namespace }: LoadedConfig): Member[] {
  const stageIndex = ({ settings }: Part): number => stages.findIndex(({ name }) => name === settings.stage);
  const all: Member[] = parts
    .toSorted((a, b) => stageIndex(a) - stageIndex(b) || compareText(a.settings.name, b.settings.name))
    .flatMap(({ manifests, settings }) => manifests.map((manifest) => ({ ...manifest, operator: settings.name })));
  if (!isSystemNamespace(namespace)) all.push({ object: { ...NAMESPACE, metadata: { name: namespace } }, origin: {} });

  // Only now is the scope known of a kind that another operator defines.
  const isClusterScoped = clusterScopeTest(all);
  const scoped = all.map((member) =>
    isClusterScoped(member.object)
      ? { ...member, object: withValue(member.object, ['metadata', 'namespace'], undefined) }
      : member,
  );
  // Hooks for different events may have one name.
  const keyOf = ({ object, hook }: Member): string => `${identityOf(refOf(object))} ${hook?.events.join()}`;
  const groups = [...groupBy(scoped, keyOf).values()];
  return mapEvery(groups, (copies) =>
    copies.reduce((a, b) => (isKind(a.object, NAMESPACE) ? mergedNamespace(a, b) : shared(a, b))),
  ).map((member) => (isKind(member.object, NAMESPACE) ? { object: member.object, origin: member.origin } : member));
}

function shared(owner: Member, copy: Member): Member {
  const isSame = owner.crd ? owner.crd.hash === copy.crd?.hash : equal(owner.object, copy.object);
  if (!isSame) throw new InputError(clash(owner, copy));
  const sharedWith = unique([...(owner.sharedWith ?? []), copy.operator ?? '']).filter(
    (name) => name !== owner.operator,
  );
  return sharedWith.length > 0 ? { ...owner, sharedWith } : owner;
}

function sourceOf({ operator, origin: { file, line } }: Member): string {
  return file === undefined ? `${operator}` : `${operator} (${file}:${line})`;
}

function clash(first: Member, second: Member): Problem {
  const { kind, metadata } = second.object;
  const path = first.crd ? undefined : differingPath(first.object, second.object);
  const message = `${describeObject(second.object)} comes from ${sourceOf(first)} and from ${sourceOf(second)}, and the two differ${path ? ` at ${path}` : ''}`;
  if (first.operator === second.operator)
    return { ...second.origin, message, remedy: 'Remove or rename one of them in the source.' };
  const separate = metadata.namespace === undefined ? '' : ', give one operator its own "namespace"';
  const rename = first.crd ? '' : ', or rename one with a patch';
  const remedy = `Drop one with "exclude: [{kind: ${kind}, name: ${metadata.name}}]"${separate}${rename}.`;
  return { ...second.origin, message, remedy };
}

function differingPath(a: Json | undefined, b: Json | undefined): string {
  if (!isObject(a) || !isObject(b)) return '';
  const key = Object.keys({ ...a, ...b }).find((name) => !equal(a[name], b[name])) ?? '';
  return [key, differingPath(a[key], b[key])].filter(Boolean).join('.');
}

/** Operators that share a namespace each bring their labels to it. The first wins, unless Pod security is at stake. */
function mergedNamespace(first: Member, second: Member): Member {
  const labels = labelsOf(first.object);
  const disputed = entriesOf(labelsOf(second.object)).find(
    ([key, value]) => key === 'pod-security.kubernetes.io/enforce' && (labels[key] ?? value) !== value,
  );
  if (disputed) {
    const message = `operators in the namespace ${first.object.metadata.name} need different values for its label ${disputed[0]}`;
    throw new InputError({
      ...second.origin,
      message,
      remedy: `Give ${second.operator} its own "namespace", or patch the label.`,
    });
  }
  const metadata = {
    ...first.object.metadata,
    labels: { ...labelsOf(second.object), ...labels },
    annotations: { ...annotationsOf(second.object), ...annotationsOf(first.object) },
  };
  return { ...first, object: { ...first.object, metadata } };
}
