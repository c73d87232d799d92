import { isObjectStep, type Step } from '../../controller/model/step.ts';
import { describeStep } from '../../controller/plan/describe.ts';
import type { JsonObject } from '../../core/json/json.ts';

export function stepAsJson(step: Step): JsonObject {
  const { action, ref, why } = step;
  const { operator, stage } = isObjectStep(step) ? step.change : { operator: undefined, stage: undefined };
  const { description, details } = describeStep(step);
  return { action, ...ref, operator, stage, description, why, ...details };
}

export const stepInWords = (step: Step): string => `${describeStep(step).description}, because ${step.why}`;
