import { anything, fields, listOf, mapping, text, withJson } from '../json/view.ts';

/** `port` is as it was written, so that a value of the wrong type can be reported. */
export const serviceView = fields({
  spec: withJson({ selector: mapping, ports: listOf(withJson({ name: text, port: anything })) }),
});
