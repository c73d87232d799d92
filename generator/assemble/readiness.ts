import type { LoadedConfig } from '../../config/config.ts';
import { faultIn } from '../../core/crd/cel/expression.ts';
import { refuse } from '../../core/every.ts';
import type { ReadinessRule } from '../../core/generated/index.ts';
import { CERTIFICATE, isBuiltIn } from '../../core/kube/kinds.ts';
import { groupOf } from '../../core/kube/object.ts';
import type { Problem } from '../../core/problems.ts';

const EXPRESSIONS = ['inProgress', 'failed', 'current'] as const;

/** The config's `readiness`, once it is known that the controller can run it. */
export function readinessRules({ config: { readiness = [] }, placeOf }: LoadedConfig): ReadinessRule[] | undefined {
  const problems = readiness.flatMap((rule, index): Problem[] => {
    if (isBuiltIn(rule) || groupOf(rule) === groupOf(CERTIFICATE)) {
      return [
        {
          ...placeOf('readiness', index),
          message: `bindata has its own rule for ${rule.kind}`,
          remedy: 'Remove this one.',
        },
      ];
    }
    return EXPRESSIONS.flatMap((key) => {
      const fault = rule[key] === undefined ? undefined : faultIn(rule[key]);
      const remedy = 'Write it in CEL, as in: status.phase == "Running"';
      return fault ? { ...placeOf('readiness', index, key), message: `${key} cannot be run: ${fault}`, remedy } : [];
    });
  });
  refuse(problems);
  return readiness.length > 0 ? readiness : undefined;
}
