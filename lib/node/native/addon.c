/* The module's entry point, and the one function through which every call comes in. */
#include "addon.h"

static napi_value enter(napi_env env, napi_callback_info info)
{
	size_t count = ARGUMENTS_MAX;
	struct invocation call;
	struct binding *binding;
	napi_value result;

	call.env = env;
	call.long_text = NULL;
	if (napi_get_cb_info(env, info, &count, call.arguments, NULL, (void **)&binding) ||
	    napi_get_instance_data(env, (void **)&call.client))
		return NULL;
	result = binding->function(&call);
	free(call.long_text);
	return result;
}

NAPI_MODULE_INIT()
{
	const struct binding *tables[] = { client_bindings,
					   event_bindings,
					   channel_bindings,
					   lock_bindings,
					   store_bindings,
					   service_bindings,
					   NULL };
	napi_value function;

	for (size_t i = 0; tables[i]; i++)
		for (const struct binding *binding = tables[i]; binding->name; binding++)
			if (napi_create_function(env, binding->name, NAPI_AUTO_LENGTH, enter,
						 (void *)binding, &function) ||
			    napi_set_named_property(env, exports, binding->name, function))
				return NULL;
	return exports;
}
