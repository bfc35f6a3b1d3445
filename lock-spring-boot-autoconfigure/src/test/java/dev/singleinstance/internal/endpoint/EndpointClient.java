package dev.singleinstance.internal.endpoint;

import com.jayway.jsonpath.JsonPath;
import java.lang.reflect.Method;
import java.security.Principal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.boot.actuate.endpoint.InvocationContext;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.invoke.convert.ConversionServiceParameterValueMapper;
import org.springframework.boot.actuate.endpoint.invoke.reflect.OperationMethod;
import org.springframework.boot.actuate.endpoint.invoke.reflect.ReflectiveOperationInvoker;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** Calls an endpoint as Actuator does for a request, so that Actuator decides which parameters may be left out. */
record EndpointClient(Object endpoint, String user) implements SecurityContext {
    static final String EXPOSED = "management.endpoints.web.exposure.include=singleinstance,locks";

    record Reply(int status, Object body) {
        Object at(String path) {
            return JsonPath.read(body, path);
        }

        List<Object> all(String path) {
            return JsonPath.read(body, path);
        }
    }

    /** Each argument is {@code name=value}. */
    Reply call(String operation, String... arguments) {
        Method method = Stream.of(endpoint.getClass().getMethods())
                .filter(candidate -> candidate.getName().equals(operation))
                .findAny()
                .orElseThrow();
        Map<String, Object> named = new HashMap<>();
        Stream.of(arguments).map(pair -> pair.split("=", 2)).forEach(pair -> named.put(pair[0], pair[1]));
        var response = (WebEndpointResponse<?>) new ReflectiveOperationInvoker(
                        endpoint,
                        new OperationMethod(method, OperationType.READ),
                        new ConversionServiceParameterValueMapper())
                .invoke(new InvocationContext(this, named));
        return new Reply(response.getStatus(), response.getBody());
    }

    @Override
    public Principal getPrincipal() {
        return user == null ? null : () -> user;
    }

    @Override
    public boolean isUserInRole(String role) {
        return false;
    }
}
