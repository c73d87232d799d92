import type { LoadedConfig } from '../../config/config.ts';
import { faultIn } from '../../core/crd/cel/expression.ts';
import { refuse } from '../../core/every.ts';
import type { ReadinessRule } from '../../core/generated/index.ts';
import { CERTIFICATE, isBuiltIn } from '../../core/kube/kinds.ts';
import { groupKindOf, groupOf, isKind } from '../../core/kube/object.ts';
import { unique } from '../../core/lists.ts';
import { suggest, type Problem } from '../../core/problems.ts';
import type { Member } from './members.ts';

const EXPRESSIONS = ['inProgress', 'failed', 'current'] as const;

const hasOwnRule = (kind: Pick<ReadinessRule, 'apiVersion' | 'kind'>): boolean =>
  isBuiltIn(kind) || groupOf(kind) === groupOf(CERTIFICATE);

function faultOfKind(rule: ReadinessRule, earlier: readonly ReadinessRule[]): Problem | undefined {
  const { apiVersion, kind } = rule;
  if (groupOf(rule) === '' && apiVersion.includes('.')) {
    return { message: `the apiVersion "${apiVersion}" has no version`, remedy: `Write it as ${apiVersion}/v1.` };
  }
  if (hasOwnRule(rule)) return { message: `bindata has its own rule for ${kind}`, remedy: 'Remove this one.' };
  return earlier.some((other) => isKind(rule, other))
    ? { message: `${groupKindOf(rule)} has a rule already, which holds for all its versions`, remedy: 'Keep one.' }
    : undefined;
}

/** The config's `readiness`, once it is known that the controller can run it. */
export function readinessRules({ config: { readiness = [] }, placeOf }: LoadedConfig): ReadinessRule[] | undefined {
  const problems = readiness.flatMap((rule, index): Problem[] => {
    const ofKind = faultOfKind(rule, readiness.slice(0, index));
    if (ofKind) return [{ ...placeOf('readiness', index), ...ofKind }];
    return EXPRESSIONS.flatMap((key) => {
      const fault = rule[key] === undefined ? undefined : faultIn(rule[key]);
      const remedy = 'Write it in CEL, as in: status.phase == "Running"';
      return fault ? { ...placeOf('readiness', index, key), message: `${key} cannot be run: ${fault}`, remedy } : [];
    });
  });
  refuse(problems);
  return readiness.length > 0 ? readiness : undefined;
}

/** With a misspelt kind, the resources that were meant would count as ready without their rule. */
export function unusedRules(members: readonly Member[], { config, placeOf }: LoadedConfig): Problem[] {
  const kinds = unique(members.flatMap(({ object }) => (hasOwnRule(object) ? [] : groupKindOf(object))));
  return (config.readiness ?? []).flatMap((rule, index) => {
    const kind = groupKindOf(rule);
    const message = `this rule is not used, because the payload has no ${kind}`;
    return kinds.includes(kind) ? [] : { ...placeOf('readiness', index), message, remedy: suggest(kind, kinds) };
  });
}
