<?xml version="1.0" encoding="UTF-8"?>
<!-- Unpacks Storm's own multilang adapters into ${work}/resources, for the tests. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>polybolt</groupId>
  <artifactId>storm-adapters</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <properties>
    <storm.version>2.8.4</storm.version>
  </properties>

  <build>
    <directory>${work}</directory>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <!-- Later versions also need Storm's parent POM, which the adapters can do without. -->
        <version>2.8</version>
        <configuration>
          <outputDirectory>${work}</outputDirectory>
          <includes>resources/storm.*</includes>
          <overWriteReleases>true</overWriteReleases>
          <artifactItems>
            <artifactItem>
              <groupId>org.apache.storm</groupId>
              <artifactId>multilang-python</artifactId>
              <version>${storm.version}</version>
            </artifactItem>
            <artifactItem>
              <groupId>org.apache.storm</groupId>
              <artifactId>multilang-ruby</artifactId>
              <version>${storm.version}</version>
            </artifactItem>
            <artifactItem>
              <groupId>org.apache.storm</groupId>
              <artifactId>multilang-javascript</artifactId>
              <version>${storm.version}</version>
            </artifactItem>
          </artifactItems>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
